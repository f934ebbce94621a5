site_name: graphstream
site_description: Live Granger causality, lead-lag, spillovers and graph learning
site_dir: build/site
use_directory_urls: false  # so that the built site also opens from disk
hooks: [docs/hooks.py]  # it adds the README, the changelog, the examples and the reference
exclude_docs: |
  /hooks.py
  __pycache__/
watch: [README.md, CHANGELOG.md, graphstream]

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
extra_css: [site.css]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., plugins]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_", "^__call__$"]
            inherited_members: [transform_one, transform_many]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Guides:
      - guides/portfolio.md
      - guides/lead-lag.md
      - guides/kernel.md
      - guides/eeg.md
  - Running: [tracking.md, learners.md, store.md, distributed.md]
  - Data: [files.md, yahoo.md, eeg.md, simulation.md]
  - Learners: [svarm.md, laplacian.md, spillovers.md, paper.md]
  - Results: [measures.md, events.md, outputs.md]
  - Method and evidence: [method.md, accuracy.md, speed.md, limits.md]
  - Extending: [plugins.md, contributing.md, CHANGELOG.md]

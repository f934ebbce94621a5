"""MkDocs hooks. They add to the site what lives outside docs/, and the reference's pages."""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent
OUTSIDE = {"index.md": "README.md", "CHANGELOG.md": "CHANGELOG.md"}
TOPIC = re.compile(r"^\| `(graphstream[\w.]*)` \| (.+?) \| (.+) \|$", re.MULTILINE)


def topics():
    """The rows of the reference's table, as (title, address, dotted names)."""
    table = (ROOT / "docs" / "reference.md").read_text("utf-8")
    for module, title, names in TOPIC.findall(table):
        address = f"reference/{title.lower().replace(' ', '-')}.md"
        yield title, address, [f"{module}.{name}" for name in re.findall(r"`(\w+)`", names)]


def on_config(config):
    pages = [{title: address} for title, address, _ in topics()]
    config.nav.append({"Reference": [{"All names": "reference.md"}, *pages]})


def on_files(files, config):
    for address, name in OUTSIDE.items():
        text = (ROOT / name).read_text("utf-8").replace("](docs/", "](")
        files.append(File.generated(config, address, content=text))
    for path in ROOT.glob("examples/**/*.py"):
        address = path.relative_to(ROOT).as_posix()
        files.append(File.generated(config, address, abs_src_path=str(path)))
    for title, address, names in topics():
        text = "\n\n".join([f"# {title}", *(f"::: {name}" for name in names)])
        files.append(File.generated(config, address, content=text))


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri == "reference.md":
        for title, address, _ in topics():
            markdown = markdown.replace(f"` | {title} | ", f"` | [{title}]({address}) | ")
    # On the site, what lies beside docs/ has moved into it.
    return re.sub(r"\]\(\.\./(?=examples/|CHANGELOG)", "](", markdown)

"""The manual is true: its code runs, prints what it shows, and covers every public name."""

import doctest
import importlib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import griffe
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NUMBER = re.compile(r"(-?\d+\.\d+|\d+(?=%))")  # a measurement, unlike a count or a date
REFERENCE = re.findall(
    r"^\| `(graphstream[\w.]*)` \|(.*)$",
    (ROOT / "docs" / "reference.md").read_text("utf-8"),
    re.MULTILINE,
)
PUBLIC = [
    f"{module}.{name}" for module, names in REFERENCE for name in re.findall(r"`(\w+)`", names)
]


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def run(script, folder):
    done = subprocess.run(
        [sys.executable, "-u", script],
        cwd=folder,
        env=os.environ | {"MPLBACKEND": "agg", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        timeout=900,  # seconds: enough to compile, and a faulty live example would never end
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def read_page(page):
    """The code of a page, the files that it tells the reader to save, and the output it shows."""
    code = []
    files = {}
    shown = []
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python" and (named := re.match(r"# (\w+\.py)\n", block)):
            files[named[1]] = block
        elif language == "python":
            code.append(block)
        elif language in ("console", "text"):
            for line in block.splitlines():
                if line.startswith("$ "):
                    command = [sys.executable, "-m", *shlex.split(line[2:])]
                    code.append(f"import subprocess; subprocess.run({command}, check=True)")
                else:
                    shown.append(line)
    return "\n".join(code), files, shown


def matches(shown, printed):
    """Whether two lines agree, but for spacing, last digits, and whatever follows three dots."""
    shown, dots, _ = " ".join(shown.split()).partition("...")
    printed = " ".join(printed.split())
    if dots:
        printed = printed[: len(shown)]
    expected = NUMBER.split(shown)
    found = NUMBER.split(printed)
    if expected[::2] != found[::2]:
        return False
    numbers = [float(number) for number in expected[1::2]]
    return [float(number) for number in found[1::2]] == pytest.approx(numbers, rel=0.1, abs=0.02)


@pytest.mark.parametrize("page", [page for page in PAGES if read_page(page)[0]], ids=page_name)
def test_a_pages_code_runs_and_prints_what_the_page_shows(page, tmp_path):
    code, files, shown = read_page(page)
    for name, text in (files | {"page.py": code}).items():
        (tmp_path / name).write_text(text, "utf-8")
    output = run(tmp_path / "page.py", tmp_path)
    printed = iter(output.splitlines())
    for line in shown:
        if line.strip() not in ("", "..."):
            assert any(matches(line, found) for found in printed), f"{line!r} is not in\n{output}"


@pytest.mark.parametrize("printed", ["A B 1 0.7", "A B 2 0.5", "B A 1 0.5", "A B 1 0.5 more"])
def test_other_output_is_noticed(printed):
    assert matches("A  B 1 0.5", "A B 1 0.51")
    assert not matches("A  B 1 0.5", printed)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs_and_has_something_to_show(example, tmp_path):
    assert run(example, tmp_path).strip() or any(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [name for name in map(page_name, PAGES[1:]) if f"({name})" not in readme] == []


@pytest.mark.parametrize("module", sorted({module for module, _ in REFERENCE}))
def test_the_reference_lists_all_that_a_module_exports(module):
    exported = getattr(importlib.import_module(module), "__all__", [])
    listed = {name.rpartition(".")[2] for name in PUBLIC}
    assert set(exported) <= listed


@pytest.fixture(scope="module")
def sources():
    """Both packages as the reference reads them, which includes the docstrings of constants."""
    loader = griffe.GriffeLoader(search_paths=[ROOT, ROOT / "plugins"])
    loader.load("graphstream")
    loader.load("graphstream_plugins")
    return loader.modules_collection


def examples(thing):
    """The text under the Examples heading of a docstring."""
    text = thing.docstring.value if thing.docstring else ""
    return text.partition("Examples\n--------\n")[2]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example(name, sources):
    """Pytest runs those of functions and classes. It cannot see a constant's, so that runs here."""
    thing = sources[name]
    if thing.is_module:  # it hides the function that it is named after
        thing = thing[thing.name]
    assert ">>>" in examples(thing)
    assert "+SKIP" not in examples(thing)
    if thing.is_attribute:
        names = dict(vars(importlib.import_module(thing.module.path)))
        test = doctest.DocTestParser().get_doctest(examples(thing), names, name, None, 0)
        assert doctest.DocTestRunner().run(test).failed == 0


def test_a_public_method_is_described_and_shown_in_an_example(sources):
    """The example may be its class's. One that overrides a method has the example of that."""
    lacking = []
    for owner in (sources[name] for name in PUBLIC if sources[name].is_class):
        inherited = {name for base in owner.mro() for name in base.members}
        for name, method in owner.members.items():
            if name.startswith("_") or name in inherited or not method.is_function:
                continue
            shown = ">>>" in examples(method) or f"{name}(" in examples(owner)
            if not (method.docstring and shown):
                lacking.append(method.path)
    assert lacking == []

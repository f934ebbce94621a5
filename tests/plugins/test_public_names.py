"""The built-in plugins use only what the manual offers to everyone's."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PLUGINS = ROOT / "plugins" / "graphstream_plugins"


def documented():
    """The dotted names in the manual's table, whose rows are a module and then its names."""
    manual = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    names = set()
    for module, listed in re.findall(r"^\| `(graphstream[\w.]*)` \|(.*)$", manual, re.MULTILINE):
        names.add(module)
        names.update(f"{module}.{name}" for name in re.findall(r"`(\w+)`", listed))
    return names


def used(code):
    """The dotted names that code takes from graphstream, by import, attribute or factory string."""
    nodes = list(ast.walk(ast.parse(code)))
    names = set()
    bound = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                names.add(prefix + alias.name)
                bound[alias.asname or alias.name] = prefix + alias.name
        elif isinstance(node, ast.Constant) and re.fullmatch(r"[\w.]+:\w+", str(node.value)):
            names.add(node.value.replace(":", "."))
    modules = {name.rpartition(".")[0] for name in documented()}
    for node in nodes:
        if isinstance(node, ast.Attribute):
            first, *rest = ast.unparse(node.value).split(".")
            owner = ".".join([bound.get(first, ""), *rest])
            if owner in modules:
                names.add(f"{owner}.{node.attr}")
    return {name for name in names if name.split(".")[0] == "graphstream"}


def test_the_built_in_plugins_use_only_documented_names():
    public = documented()
    private = {
        f"{path.relative_to(PLUGINS)}: {name}"
        for path in PLUGINS.rglob("*.py")
        for name in used(path.read_text(encoding="utf-8")) - public
    }
    assert private == set()


@pytest.mark.parametrize(
    "code",
    [
        "from graphstream.core.graph import Graph",
        "from graphstream import registry",
        "def late():\n    import graphstream.store",
        "import graphstream as gs\ngs.core.rows",
        "import graphstream as gs\ngs.errors.parameter_names",
        "register('x', 'graphstream.core.graph:Graph')",
    ],
)
def test_a_private_name_is_noticed(code):
    assert used(code) - documented()

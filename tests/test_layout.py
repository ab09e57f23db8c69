"""The shape that docs/architecture.md describes."""

import ast
import inspect
from collections import Counter
from pathlib import Path

import svmem

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/svmem"
ORDER = """
errors limits common frame sound sources models selectors memory asking service lab server mcp cli __init__ __main__
"""
SHORT_CUTS = {("memory/memory.py", "asking")}  # Memory.ask
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def layer(path):
    return Path(path.parts[0]).stem


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def test_imports_point_one_way():
    order = ORDER.split()
    assert {layer(path) for path in TREES} == set(order)
    upward = {
        (path.as_posix(), name[1])
        for path, tree in TREES.items()
        for name in imported(tree)
        if name[0] == "svmem" and order.index(name[1]) > order.index(layer(path))
    }
    assert upward == SHORT_CUTS


def test_only_the_server_knows_of_http_statuses():
    frameworks = {"fastapi", "starlette", "uvicorn"}
    assert {layer(path) for path, tree in TREES.items() if frameworks & {name[0] for name in imported(tree)}} == {
        "server"
    }


def test_no_two_classes_share_a_name():
    classes = Counter(node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in classes.items() if count > 1] == []


def test_the_architecture_page_names_every_folder_and_top_module():
    page = (ROOT / "docs/architecture.md").read_text()
    names = {f"{path.parent.as_posix()}/" if len(path.parts) > 1 else path.name for path in TREES}
    assert [name for name in sorted(names) if f"`{name}`" not in page] == []


def test_public_signatures_can_be_inspected():
    """Tools that wrap a function read its annotations, which must not name what only a type checker imports."""
    public = [getattr(svmem, name) for name in svmem.__all__]
    functions = [found for one in public for found in (one, *vars(one).values()) if inspect.isfunction(found)]
    assert any("question" in signature.parameters for signature in list(map(inspect.signature, functions)))

"""Imports run one way, and the libraries that the code imports are those that it declares."""

import ast
import re
import sys
import tomllib
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parent.parent
# A part may import those on later lines. Modules on no line are plumbing, and come last.
LAYERS = [
    {"qgan_demo", "qwd.__main__"},
    {"qwd.cli"},
    {"qwd.comparison", "qwd.qlp"},
    {"qwd.distances"},
    {"qwd.verification"},
    {"qwd.images", "qwd.solver"},
    {"qwd.quaternion"},
]
DISTRIBUTIONS = {"PIL": "pillow", "distributed": "dask", "flint": "python-flint", "ot": "pot"}


def imports():
    """Each (module, name that it imports), those inside functions included."""
    for path in [*ROOT.glob("qwd/**/*.py"), *ROOT.glob("qgan_demo/**/*.py")]:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                source = resolve_name(relative, module.rpartition(".")[0])
                yield from ((module, f"{source}.{alias.name}") for alias in node.names)


def place(name):
    for depth, layer in enumerate(LAYERS):
        for part in layer:
            if f"{name}.".startswith(f"{part}."):
                return depth, part
    return len(LAYERS), None


def test_imports_run_one_way():
    pairs = {(module, name, place(module), place(name)) for module, name in imports()}
    assert not [(module, name) for module, name, a, b in pairs if a != b and a[0] >= b[0]]


def test_the_declared_dependencies_are_the_imported_ones():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    requirements = project["dependencies"] + extras["gan"] + extras["dask"]
    libraries = {name.partition(".")[0] for _, name in imports()}
    libraries -= {"qwd", "qgan_demo", *sys.stdlib_module_names}
    imported = {DISTRIBUTIONS.get(name, name.replace("_", "-")) for name in libraries}
    assert imported == {re.match(r"[\w-]+", line)[0] for line in requirements}

"""Imports run one way, and each stage declares the code that it runs."""

import ast
from pathlib import PurePosixPath

import pytest
from ruamel.yaml import YAML

from tests.conftest import ROOT

# Each layer may import only from itself and from those above it.
LAYERS = [
    "errors fingerprint git jit output parallel settings console",
    "records",
    "sources",
    "beats",
    "features",
    "datasets",
    "evolution predictors",
    "learners",
    "training params scoring",
    "analysis",
    "report",
    "pipeline project",
    "cli __main__ __init__",
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}
# These compute no result: they check, schedule, compile, print or write.
PLUMBING = {
    f"ecgpipe/{name}.py"
    for name in (
        "__init__",
        "console",
        "errors",
        "fingerprint",
        "git",
        "jit",
        "output",
        "parallel",
        "params",
        "settings",
    )
}
STAGES = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]


def imports(path):
    nodes = list(ast.walk(ast.parse((ROOT / path).read_text("utf-8"))))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    for node in (node for node in nodes if isinstance(node, ast.ImportFrom)):
        names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    stems = [name.replace(".", "/") for name in names if name.startswith(("ecgpipe.", "stages"))]
    return {
        file for stem in stems for file in (f"{stem}.py", f"{stem}/__init__.py") if (ROOT / file).is_file()
    }


def layer(path):
    return PurePosixPath(path).parts[1].removesuffix(".py")


def test_imports_run_one_way():
    for file in (ROOT / "ecgpipe").rglob("*.py"):
        path = file.relative_to(ROOT).as_posix()
        for imported in imports(path):
            assert imported.startswith("ecgpipe/"), path
            assert RANK[layer(imported)] <= RANK[layer(path)], f"{path} imports {imported}"
            if layer(path) == "evolution":
                assert layer(imported) == "evolution" or RANK[layer(imported)] == 0, path


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_the_code_that_its_own_modules_import(name):
    deps = [
        dep for dep in STAGES[name].get("do", STAGES[name])["deps"] if dep.startswith(("ecgpipe", "stages"))
    ]
    files = [
        file for dep in deps for file in [ROOT / dep, *(ROOT / dep).rglob("*.py")] if file.suffix == ".py"
    ]
    own = {file.relative_to(ROOT).as_posix() for file in files}
    entry = f"stages/{name}.py"
    assert entry in own
    first = imports(entry) - PLUMBING
    needed = first.union(*map(imports, first)) - PLUMBING
    assert needed - own == set()

"""Imports run one way, and the plan stage sees all of the code."""

import ast
from collections import Counter
from pathlib import PurePosixPath

from ruamel.yaml import YAML

from tests.conftest import ROOT

# Each layer may import only from itself and from those above it.
LAYERS = [
    "errors fingerprint git jit output parallel params settings console",
    "records",
    "sources",
    "beats",
    "features",
    "datasets",
    "evolution predictors",
    "learners",
    "scoring training",
    "analysis",
    "report",
    "pipeline project",
    "cli __main__ __init__",
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}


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


def test_the_plan_stage_depends_on_all_the_code():
    deps = set(YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]["plan"]["deps"])
    code = {f"ecgpipe/{path.relative_to(ROOT).parts[1]}" for path in (ROOT / "ecgpipe").rglob("*.py")}
    assert deps == code | {"stages", "constraints.txt"}


def test_a_class_name_means_one_thing():
    trees = [ast.parse(file.read_text("utf-8")) for file in (ROOT / "ecgpipe").rglob("*.py")]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []

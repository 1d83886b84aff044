"""The code that a module can run: all the modules of the package and the project that it imports."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypedDict

from ecgpipe.errors import InputError
from ecgpipe.fingerprint import PACKAGE

_ROOTS = {"ecgpipe": PACKAGE.parent, "stages": Path(), "learners": Path()}


class Module(TypedDict):
    file: str
    """A digest of its bytes."""
    code: str
    """A digest that comments, docstrings and layout do not change."""
    imports: list[str]


def _path(module: str) -> Path | None:
    root = _ROOTS.get(module.partition(".")[0])
    stem = None if root is None else root.joinpath(*module.split("."))
    return stem and next(
        (path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None
    )


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    """As ast.walk, without what only a type checker reads."""
    yield node
    if not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
        for child in ast.iter_child_nodes(node):
            yield from _nodes(child)


def _is_docstring(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    )


def _parse(name: str, path: Path, source: bytes, file_digest: str) -> Module:
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from None
    package = name.split(".")[: None if path.name == "__init__.py" else -1]
    imports = {name.rpartition(".")[0]}
    for node in list(_nodes(tree)):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else []
            module = ".".join(filter(None, [*start, node.module]))
            imports.update([module, *(f"{module}.{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    own = sorted(module for module in imports if module.partition(".")[0] in _ROOTS)
    return Module(file=file_digest, code=hashlib.sha256(ast.dump(tree).encode()).hexdigest(), imports=own)


class ImportGraph:
    def __init__(self, earlier: dict[str, Module]) -> None:
        """`earlier` is the `modules` of another graph. A file whose bytes are the same is not parsed again."""
        self._earlier = earlier
        self._absent: set[str] = set()
        self.modules: dict[str, Module] = {}

    def _module(self, name: str) -> Module | None:
        if name not in self.modules and name not in self._absent:
            if (path := _path(name)) is None:
                self._absent.add(name)
                return None
            source = path.read_bytes()
            digest, known = hashlib.sha256(source).hexdigest(), self._earlier.get(name)
            self.modules[name] = (
                known if known and known["file"] == digest else _parse(name, path, source, digest)
            )
        return self.modules.get(name)

    def reached_from(self, roots: Iterable[str]) -> list[str]:
        waiting, reached = list(roots), set[str]()
        while waiting:
            name = waiting.pop()
            if name not in reached and (module := self._module(name)):
                reached.add(name)
                waiting += module["imports"]
        return sorted(reached)

    def digest(self, roots: Iterable[str], files: Iterable[str] = ()) -> str:
        """Of the code that `roots` reach, and of the package's `files`."""
        digest = hashlib.sha256()
        for name in self.reached_from(roots):
            digest.update(f"{name} {self.modules[name]['code']}".encode())
        for file in files:
            digest.update((PACKAGE / file).read_bytes())
        return digest.hexdigest()

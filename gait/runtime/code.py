"""Digests of the code that shapes a result, whatever its comments, messages and Python version."""

import ast
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from gait.files import Stamp, digest, file_digest, stamp
from gait.runtime.syntax import canonical, without_words

PACKAGE = Path(__file__).parent.parent
# No result depends on these. Where a description or a setting matters, it is in the job's call.
_INERT = {
    *("gait.errors", "gait.progress", "gait.processes", "gait.runtime.code"),
    *("gait.datasets", "gait.recipes", "gait.config.settings", "gait.stages.job"),
    "gait.training.watching",
}
# Classes on these bases have no methods that a library calls by name, as torch calls `forward`.
_PLAIN_BASES = {"BaseModel", "Section", "NamedTuple"}


def reference(function: Callable[..., object]) -> str:
    """How a call names a function, so that its code counts."""
    name = f"{function.__module__}:{function.__qualname__}"
    assert pkgutil.resolve_name(name) is function
    return name


@dataclass
class _Module:
    """Top-level statements by the name they define. Methods stand apart, as `Class.method`."""

    definitions: dict[str, list[ast.AST]] = field(default_factory=dict)
    imports: dict[str, tuple[str, str]] = field(default_factory=dict)


def _file(module: str) -> Path:
    """`module` is one of ours, or the path of a script."""
    if module.endswith(".py"):
        return Path(module)
    path = PACKAGE.parent / module.replace(".", "/")
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _is_separable(node: ast.AST) -> bool:
    if not isinstance(node, ast.FunctionDef) or node.name.startswith("__"):
        return False
    return all(ast.unparse(each).endswith("property") for each in node.decorator_list)


@cache
def _parse(file: Path, _stamp: Stamp) -> _Module:
    tree, module = without_words(ast.parse(file.read_bytes())), _Module()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            module.imports |= {a.asname or a.name: (node.module or "", a.name) for a in node.names}
        elif isinstance(node, ast.Import):
            module.imports |= {a.asname or a.name: (a.name, "") for a in node.names}
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and {*map(ast.unparse, node.bases)} <= _PLAIN_BASES:
            for method in [each for each in node.body if _is_separable(each)]:
                assert isinstance(method, ast.FunctionDef)
                module.definitions[f"{node.name}.{method.name}"] = [method]
                node.body.remove(method)
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            names = [node.name]
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = [n.id for each in targets for n in ast.walk(each) if isinstance(n, ast.Name)]
        else:  # any other statement runs on import, and so always counts
            names = [] if isinstance(node, ast.Import | ast.ImportFrom) else [""]
        for name in names:
            module.definitions.setdefault(name, []).append(node)
    return module


@cache
def _uses(node: ast.AST) -> tuple[str, set[str], set[str]]:
    """A definition's digest, the names in it, and the attributes that it takes of anything."""
    inside = list(ast.walk(node))
    names = {each.id for each in inside if isinstance(each, ast.Name)}
    attributes = {each.attr for each in inside if isinstance(each, ast.Attribute)}
    return digest(canonical(node)), names, attributes


class _Reach:
    """All that some definitions use, directly or not."""

    def __init__(self) -> None:
        self.found: dict[str, dict[str, object]] = {}
        self.stamps: dict[Path, Stamp] = {}
        self._modules: dict[str, _Module] = {}
        self._attributes: set[str] = set()
        self._members: list[tuple[str, str]] = []  # each counts once an attribute has its name

    def _module(self, name: str) -> _Module:
        if name not in self._modules:
            self.stamps[_file(name)] = stamp(_file(name))
            self._modules[name] = _parse(_file(name), self.stamps[_file(name)])
        return self._modules[name]

    def add(self, home: str, name: str) -> None:
        if home in _INERT or name in self.found.get(home, ()):
            return
        module = self._module(home)
        if name in module.definitions:
            uses = [_uses(node) for node in module.definitions[name]]
            self.found.setdefault(home, {})[name] = [text for text, _, _ in uses]
            self._members += [(home, m) for m in module.definitions if m.startswith(f"{name}.")]
            for _, names, attributes in uses:
                self._attributes |= attributes
                for used in (*names, ""):
                    self.add(home, used)
        elif name in module.imports:
            origin, imported = module.imports[name]
            self.found.setdefault(home, {})[name] = module.imports[name]
            whole = f"{origin}.{imported}".rstrip(".")
            if whole.startswith("gait.") and _file(whole).is_file():
                self._members += [(whole, member) for member in self._module(whole).definitions]
            elif origin.startswith("gait."):
                self.add(origin, imported)

    def close(self) -> None:
        """Add the methods, and the members of imported modules, that are used by name."""
        while used := [m for m in self._members if m[1].rpartition(".")[2] in self._attributes]:
            self._members = [member for member in self._members if member not in used]
            for home, name in used:
                self.add(home, name)


_reaches: dict[tuple[str, ...], _Reach] = {}


def code_digests(*references: str) -> dict[str, str]:
    """For each file, a digest of what these `module:name` use of it, as it is on disk now."""
    reach = _reaches.get(references)
    if reach is None or any(stamp(file) != known for file, known in reach.stamps.items()):
        reach = _Reach()
        for each in references:
            home, _, name = each.rpartition(":")
            reach.add(home, name)
        reach.close()
        _reaches[references] = reach
    return {_label(home): digest(found) for home, found in reach.found.items()}


def _label(module: str) -> str:
    file = _file(module)
    return "/".join(file.parts[-3:]) if file == Path(module) else f"{module.replace('.', '/')}.py"


def whole_file_digest(file: Path) -> str:
    """For the user's files, of which everything but the words counts."""
    if file.suffix != ".py":
        return file_digest(file)
    try:
        return digest(canonical(without_words(ast.parse(file.read_bytes()))))
    except SyntaxError:  # reported when it is imported
        return file_digest(file)

"""A digest of the code that a module uses, so that a result is remade when that code changes."""

import ast
from functools import cache
from pathlib import Path

from gait.files import digest

_ROOT = Path(__file__).parent.parent
# These word messages and move bytes; no result depends on them.
_INERT = {"gait.errors", "gait.progress", "gait.files", "gait.processes", "gait.code_digest"}


def _file(root: Path, module: str) -> Path:
    path = root / module.replace(".", "/")
    return path / "__init__.py" if path.is_dir() and root != _ROOT else path.with_suffix(".py")


@cache
def _read(root: Path, module: str) -> tuple[str, set[str]]:
    """A module's digest without comments and docstrings, and what it imports from under `root`."""
    source = _file(root, module).read_bytes()
    try:
        tree = ast.parse(source)
    except SyntaxError:  # reported when it is imported
        return digest(source.hex()), set()
    named = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
        elif isinstance(node, ast.ImportFrom):
            package = _file(root, module).relative_to(root).parts[: -node.level or 0]
            base = ".".join([*package, *filter(None, [node.module])])
            named |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            named |= {alias.name for alias in node.names}
    # Other packages are installed beside ours, and are not part of it.
    ours = {name for name in named if name and (root != _ROOT or name.startswith("gait."))}
    return digest(ast.unparse(tree)), {
        name for name in ours - _INERT if _file(root, name).is_file()
    }


@cache
def code_digest(module: str, root: Path = _ROOT) -> str:
    """Covers `module` and all that it imports, directly or not, from under `root`."""
    found, waiting = {module}, [module]
    while waiting:
        new = _read(root, waiting.pop())[1] - found
        found |= new
        waiting += new
    return digest({name: _read(root, name)[0] for name in found})

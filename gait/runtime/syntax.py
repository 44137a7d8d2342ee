"""Syntax trees without their words for people, spelt alike in every Python version."""

import ast

_SPEAKERS = ("log", "logger", "logging", "warnings")
_SPEECH = {f"{who}.{how}" for who in _SPEAKERS for how in ("debug", "info", "warning", "warn")}


def _loaded(node: ast.AST) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


class _BlankText(ast.NodeTransformer):
    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return ast.Constant("")

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant("") if isinstance(node.value, str) and " " in node.value else node


class _DropWords(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        speaks = isinstance(node.value, ast.Call) and ast.unparse(node.value.func) in _SPEECH
        return None if speaks or isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise(node.exc.func if isinstance(node.exc, ast.Call) else node.exc, None)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Assert(node.test, None)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_progress = isinstance(node.func, ast.Name) and node.func.id == "Progress"
        return node.func if is_progress else self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """Also blank the text in local variables that only messages use."""
        before = _loaded(node)
        self.generic_visit(node)
        blanked = {name for n in ast.walk(node) if isinstance(n, ast.Global) for name in n.names}
        while spoken := before - _loaded(node) - blanked:
            blanked |= spoken
            for each in ast.walk(node):
                if isinstance(each, ast.Assign | ast.AugAssign):
                    targets = each.targets if isinstance(each, ast.Assign) else [each.target]
                    if all(isinstance(name, ast.Name) and name.id in spoken for name in targets):
                        each.value = _BlankText().visit(each.value)
        return node


def without_words(tree: ast.Module) -> ast.Module:
    """Drop docstrings, and the text of errors, logs and progress lines."""
    _DropWords().visit(tree)
    return tree


def canonical(node: object) -> object:
    """As JSON can hold it. Empty fields are left out, since each Python version adds some."""
    if isinstance(node, list):
        return [canonical(each) for each in node]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = {name: value for name, value in ast.iter_fields(node) if value and name != "ctx"}
    if isinstance(node, ast.JoinedStr):  # some versions pad its parts with empty text
        fields["values"] = [part for part in node.values if getattr(part, "value", None) != ""]
    return [type(node).__name__, {name: canonical(value) for name, value in fields.items()}]

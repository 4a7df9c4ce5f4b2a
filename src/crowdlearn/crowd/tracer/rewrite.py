"""Route a program's calls, look-ups, arithmetic and loops through the hooks."""

from __future__ import annotations

import ast

HOOKS = "__hooks__"


def instrumented_statements(source: str) -> list[ast.Module]:
    """Each top-level statement as a module of its own."""
    modules = []
    for statement in ast.parse(source).body:
        module = ast.parse("")
        module.body = [_Instrument().visit(statement)]
        modules.append(ast.fix_missing_locations(module))
    return modules


def _hook(name: str, *args: ast.expr) -> ast.Call:
    method = ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load())
    return ast.Call(method, list(args), [])


def _shape(target: ast.expr) -> ast.expr:
    """`a, (b, c)` gives `[[], [[], []]]`."""
    return ast.List([_shape(part) for part in getattr(target, "elts", [])], ast.Load())


class _Instrument(ast.NodeTransformer):
    """`f(a[0])` becomes `hooks.callee(f)(hooks.view(a)[0])`."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.func = _hook("callee", node.func)
        return node

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        node.value = _hook("view", node.value)
        return node

    visit_Subscript = visit_Attribute

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return _hook("binary", ast.Constant(type(node.op).__name__), node.left, node.right)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.targets[0], (ast.Tuple, ast.List)):
            node.value = _hook("unpack", node.value, _shape(node.targets[0]))
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        node.iter = _hook("loop", node.iter)
        return node

    def visit_MatchValue(self, node: ast.AST) -> ast.AST:
        return node  # A pattern may hold no call.

    visit_MatchClass = visit_MatchValue

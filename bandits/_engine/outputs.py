"""Refuse a kernel that works out its result and then drops it.

Both slips are valid Python and leave valid numbers behind, so no run could show them.
"""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from functools import cache
from types import CodeType

# The places of the arguments that a kernel is there to fill.
_OUTPUTS = {"distributions": (2, 3), "sense": (4,), "fill_means": (2,)}


@cache
def slip(kernel: str, code: CodeType) -> str:
    """What is wrong with it. That is empty if nothing is, or if its source is not at hand."""
    outputs = [code.co_varnames[place] for place in _OUTPUTS.get(kernel, ())]
    try:
        function = ast.parse(textwrap.dedent(inspect.getsource(code))).body[0]
    except (OSError, SyntaxError):
        return ""
    harmless = [*outputs, "None", "True", "False"]  # to return
    for node in _statements(function) if outputs else ():
        if isinstance(node, ast.Assign):
            if not _is_new_result(node.value, outputs, harmless):
                harmless += _names(*node.targets)
            for name in filter(outputs.__contains__, _names(*node.targets)):
                return (
                    f"has `{name} = ...`, which makes a new array that the run never sees: "
                    f"fill it in place, `{name}[:] = ...`"
                )
        if isinstance(node, ast.Return) and _is_new_result(node.value, outputs, harmless):
            return (
                f"has `{ast.unparse(node)}`, but the run never sees what it returns: fill "
                f"its argument in place, `{outputs[0]}[:] = ...`, and return nothing"
            )
    return ""


def _statements(block: ast.AST) -> Iterator[ast.AST]:
    """Those of a function, without those of the functions that it defines."""
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.stmt) and not isinstance(node, ast.FunctionDef):
            yield node
            yield from _statements(node)


def _names(*nodes: ast.AST) -> list[str]:
    """The text of each, with tuples opened."""
    return [ast.unparse(part) for node in nodes for part in getattr(node, "elts", [node])]


def _is_new_result(value: ast.AST | None, outputs: list[str], harmless: list[str]) -> bool:
    """A kernel may return a flag, its outputs, or the call of a helper that fills them."""
    if isinstance(value, ast.Call):
        is_numpy = ast.unparse(value.func).startswith(("np.", "numpy."))
        given = *value.args, *(keyword.value for keyword in value.keywords)
        return is_numpy or set(outputs).isdisjoint(_names(*given))
    if value is None or isinstance(value, ast.Compare):
        return False
    return not set(_names(value)) <= set(harmless)

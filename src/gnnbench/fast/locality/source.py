"""Find the syntax tree of a function."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from functools import cache
from types import CodeType

from gnnbench.fast.locality.values import Unproven, require

SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def definition(code: CodeType) -> ast.FunctionDef:
    """The `def` that compiles to exactly this code. A file that was edited since its import does not count."""
    require(not code.co_flags & SUSPENDS, "calls a generator")
    tree, codes = _parsed("".join(linecache.getlines(code.co_filename)))
    if code in codes:
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
                if first_line == code.co_firstlineno:
                    return node
    raise Unproven(f"runs `{code.co_name}`, whose source is not available")


@cache
def _parsed(text: str) -> tuple[ast.Module, list[CodeType]]:
    return ast.parse(text), list(_nested(compile(text, "", "exec", dont_inherit=True)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)

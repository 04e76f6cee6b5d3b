"""Step through one function's source. Any statement or expression that has no case here ends the proof."""

import ast
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

from torch import Tensor, nn

from gnnbench.fast.locality import tensors
from gnnbench.fast.locality.source import definition
from gnnbench.fast.locality.values import Count, Edges, Ends, Rows, Unproven, is_option, leaves, require

if TYPE_CHECKING:
    from gnnbench.fast.locality.reader import Reader

# Each with its name as an operation on tensors.
OPERATORS: dict[type, tuple[str, Callable[..., Any]]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul),
    ast.Div: ("div", operator.truediv),
    ast.Pow: ("pow", operator.pow),
    ast.MatMult: ("matmul", operator.matmul),
    ast.USub: ("neg", operator.neg),
    ast.Eq: ("eq", operator.eq),
    ast.NotEq: ("ne", operator.ne),
    ast.Lt: ("lt", operator.lt),
    ast.LtE: ("le", operator.le),
    ast.Gt: ("gt", operator.gt),
    ast.GtE: ("ge", operator.ge),
    ast.FloorDiv: ("", operator.floordiv),
    ast.Mod: ("", operator.mod),
    ast.In: ("", lambda item, items: item in items),
    ast.NotIn: ("", lambda item, items: item not in items),
}
NOT_UNDERSTOOD = "is not understood"


class UnprovenAt(Unproven):
    """The proof fails, and the message quotes the code."""


class _Return(Exception):
    pass


class Frame:
    """One call of a function. Branches and loops are followed, since they may depend only on options."""

    def __init__(self, reader: "Reader", function: FunctionType, variables: dict[str, Any]) -> None:
        self.reader = reader
        self.function = function
        self.variables = variables

    def run(self) -> Any:
        try:
            self._run_all(definition(self.function.__code__).body)
        except _Return as returned:
            return returned.args[0]
        return None

    def _run_all(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            with self._quoting(statement):
                self._run(statement)

    def _run(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Return(value):
                raise _Return(self._value(value))
            case ast.Expr(value):
                self._value(value)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value))
            case ast.AugAssign(ast.Name(name), op, value):
                self.variables[name] = _in_place(op, self.variables[name], self._value(value))
            case ast.If(test, body, otherwise):
                self._run_all(body if _truth(self._value(test)) else otherwise)
            case ast.For(target, items, body, []):
                for item in elements(self._value(items)):
                    self._assign(target, item)
                    self._run_all(body)
            case ast.Assert(test):
                require(_truth(self._value(test)), "fails")
            case ast.AugAssign() | ast.Global() | ast.Nonlocal():
                raise Unproven("keeps state")
            case _:
                require(isinstance(statement, ast.Pass), NOT_UNDERSTOOD)

    def _assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                code = self.function.__code__
                is_outer = name in (*code.co_names, *code.co_freevars) and name not in code.co_varnames
                require(not is_outer or name in code.co_cellvars, "keeps state")
                self.variables[name] = value
            case ast.Tuple(targets) | ast.List(targets):
                for part, item in zip(targets, elements(value), strict=True):
                    self._assign(part, item)
            case ast.Subscript(ast.Name(name), mask) if isinstance(self.variables.get(name), Rows):
                require(is_option(value))
                tensors.method("masked_fill_", self.variables[name], self._mask(mask), value)
            case _:
                raise Unproven("keeps state")

    def _mask(self, node: ast.expr) -> Rows:
        mask = self._value(node)
        require(isinstance(mask, Rows), "picks rows by position")
        return mask

    def _value(self, node: ast.expr | None) -> Any:
        if node is None:
            return None
        with self._quoting(node):
            return self._evaluate(node)

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.variables[name] if name in self.variables else self.reader.outer(self.function, name)
            case ast.Attribute(owner, name):
                return self.reader.attribute(self._value(owner), name)
            case ast.Call(function, args, keywords):
                callee = self._value(function)
                values = [self._value(arg) for arg in args]
                require(all(keyword.arg for keyword in keywords), NOT_UNDERSTOOD)
                return self.reader.call(callee, *values, **{str(k.arg): self._value(k.value) for k in keywords})
            case ast.Tuple(items):
                return tuple(map(self._value, items))
            case ast.List(items):
                return list(map(self._value, items))
            case ast.ListComp(item, [ast.comprehension(ast.Name(name), items, [])]):
                scopes = (self.variables | {name: each} for each in elements(self._value(items)))
                return [Frame(self.reader, self.function, scope)._value(item) for scope in scopes]
            case ast.Subscript(owner, index):
                return _subscript(self._value(owner), self._value(index))
            case ast.Slice(lower, upper, step):
                bounds = [self._value(bound) for bound in (lower, upper, step)]
                require(is_option(bounds))
                return slice(*bounds)
            case ast.IfExp(test, body, otherwise):
                return self._value(body if _truth(self._value(test)) else otherwise)
            case ast.BoolOp(op, [*operands, last]):
                for result in map(self._value, operands):
                    if _truth(result) == isinstance(op, ast.Or):
                        return result
                return self._value(last)
            case ast.UnaryOp(ast.Not(), operand):
                return not _truth(self._value(operand))
            case ast.UnaryOp(op, operand):
                return _operate(op, self._value(operand))
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None | True | False as constant)]):
                return (self._value(left) is constant) == isinstance(op, ast.Is)
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return _operate(op, self._value(left), self._value(right))
        raise Unproven(NOT_UNDERSTOOD)

    @contextmanager
    def _quoting(self, node: ast.stmt | ast.expr) -> Iterator[None]:
        try:
            yield
        except (_Return, UnprovenAt):
            raise
        except Exception as error:  # also torch's, such as for a weight that fits only the real number of nodes
            reason = str(error) if isinstance(error, Unproven) else NOT_UNDERSTOOD
            code = ast.unparse(node).splitlines()[0]
            place = f"{Path(self.function.__code__.co_filename).name}:{node.lineno}"
            raise UnprovenAt(f"has `{code}` ({place}), which {reason}") from error


def elements(value: Any) -> list[Any]:
    """What a loop over the value goes through."""
    if isinstance(value, Edges):
        return [Ends(value, is_target=False), Ends(value, is_target=True)]
    require(type(value) in (tuple, list, nn.ModuleList, nn.Sequential), NOT_UNDERSTOOD)
    return value if type(value) is list else list(value)


def _truth(value: Any) -> bool:
    is_layer = isinstance(value, nn.Module) and not hasattr(value, "__bool__") and not hasattr(value, "__len__")
    require(is_option(value) or is_layer, "branches on data")
    return bool(value)


def _operate(op: ast.AST, *operands: Any) -> Any:
    name, function = OPERATORS[type(op)]
    if is_option(operands):
        return function(*operands)
    require(not any(isinstance(each, Count) for each in leaves(operands)), "uses the number of nodes or edges")
    require(name and any(isinstance(operand, Rows | Tensor) for operand in operands), NOT_UNDERSTOOD)
    return tensors.apply(name, function, operands, {})


def _in_place(op: ast.AST, target: Any, value: Any) -> Any:
    if type(target) in (int, float):
        return _operate(op, target, value)
    require(isinstance(target, Rows), "keeps state")
    name, _ = OPERATORS[type(op)]
    return tensors.method(f"{name}_", target, value)


def _subscript(owner: Any, index: Any) -> Any:
    if isinstance(owner, Rows | Tensor):
        return tensors.subscript(owner, index)
    require(type(index) is int or (type(index) is slice and not isinstance(owner, Edges)), NOT_UNDERSTOOD)
    return (owner if type(owner) is tuple else elements(owner))[index]

"""What names, attributes and calls mean while a module's source is read. None of the user's code is run."""

import builtins
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from gnnbench.fast.locality import edges, modules, tensors
from gnnbench.fast.locality.syntax import NOT_UNDERSTOOD, Frame, elements
from gnnbench.fast.locality.values import Count, Edges, Ends, Rows, Unproven, example_of, is_option, require

OF_OPTIONS = (abs, bool, float, int, max, min, math.exp, math.log, math.sqrt)
LIBRARIES = ("torch", "torch_geometric", "numpy", "random")  # whose other functions are not worth reading
MISSING = object()


@dataclass
class Known:
    """A method whose effect is known."""

    call: Callable[..., Any]


class Reader:
    """Reads one pass through a module, in training or in evaluation."""

    def __init__(self, module: nn.Module, training: bool) -> None:
        self.parts = set(module.modules())
        self.training = training
        self.premises: list[Callable[[], bool]] = []  # each says whether something that was read is still so
        self.lasting: list[Tensor] = []  # stand-ins for the tensors that outlive the pass

    def call(self, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(callee, Known):
            return callee.call(*args, **kwargs)
        if isinstance(callee, nn.Module):
            return modules.call(self, callee, *args, **kwargs)
        if isinstance(callee, MethodType):
            return self._step_through(callee.__func__, callee.__self__, *args, **kwargs)
        if callee in tensors.FUNCTIONS:
            return tensors.apply(tensors.FUNCTIONS[callee], callee, args, kwargs)
        if callee in edges.FUNCTIONS:
            return edges.FUNCTIONS[callee](*args, **kwargs)
        if isinstance(callee, FunctionType):
            require(callee.__module__.partition(".")[0] not in LIBRARIES)
            return self._step_through(callee, *args, **kwargs)
        require(not kwargs or callee is zip)
        return self._call_builtin(callee, *args)

    def _step_through(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        require(isinstance(function, FunctionType), NOT_UNDERSTOOD)
        signature = inspect.signature(function, follow_wrapped=False)
        variables = dict(signature.bind(*args, **kwargs).arguments)
        for name, parameter in signature.parameters.items():
            if name not in variables:
                variables[name] = self._read(partial(getattr, parameter, "default"))
        return Frame(self, function, variables).run()

    def _call_builtin(self, callee: Any, *args: Any) -> Any:
        if callee in OF_OPTIONS or callee is range:
            require(not any(isinstance(arg, Count) for arg in args), "uses the number of nodes or edges")
            require(is_option(args))
            return tuple(range(*args)) if callee is range else callee(*args)
        if callee is len:
            return tensors.shape(args[0])[0] if isinstance(args[0], Rows | Tensor) else len(elements(args[0]))
        if callee is zip:
            return tuple(zip(*map(elements, args), strict=False))
        if callee is enumerate:
            return tuple(enumerate(elements(args[0]), *args[1:]))
        if callee is isinstance:
            require(args[1] in (Tensor, tuple, list, (tuple, list), (list, tuple)))
            require(isinstance(args[0], Rows | Edges | Tensor) or args[1] is Tensor)
            return isinstance(example_of(args[0]), args[1])
        raise Unproven("is not known to treat each node by itself")

    def outer(self, function: FunctionType, name: str) -> Any:
        """The value of a name that is not local to the function."""
        free = function.__code__.co_freevars
        if function.__closure__ and name in free:
            return self._read(partial(getattr, function.__closure__[free.index(name)], "cell_contents"))
        return self._read(lambda: function.__globals__.get(name, vars(builtins).get(name, MISSING)))

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, nn.Module):
            return self._module_attribute(owner, name)
        if isinstance(owner, ModuleType):
            return self._read(lambda: vars(owner).get(name, MISSING))
        if type(owner) is list and name == "append":  # a local list, since `_read` gives tuples
            return Known(owner.append)
        require(isinstance(owner, Rows | Tensor | Edges | Ends), NOT_UNDERSTOOD)
        if name in ("dtype", "device", "ndim"):
            return getattr(example_of(owner), name)
        if name == "dim":
            return Known(lambda: self.attribute(owner, "ndim"))
        if name in ("shape", "size"):
            shape = _shape(owner)
            return shape if name == "shape" else Known(lambda dim=slice(None): shape[dim])
        if name == "T":
            return tensors.method("t", owner)
        require(callable(getattr(Tensor, name)), NOT_UNDERSTOOD)
        return Known(partial(tensors.method, name, owner))

    def _module_attribute(self, module: nn.Module, name: str) -> Any:
        if name == "training":
            return self.training
        if isinstance(module, MessagePassing) and name in ("propagate", "edge_updater"):
            return Known(partial(modules.pass_messages, self, module, name))
        of_class = inspect.getattr_static(type(module), name, None)
        is_computed = hasattr(of_class, "__get__") and not isinstance(of_class, FunctionType | staticmethod)
        require(not is_computed, "is a property")
        return self._read(partial(getattr, module, name, MISSING))

    def _read(self, get: Callable[[], Any]) -> Any:
        """Read something from outside the pass, on the premise that it stays as it is."""
        require(get() is not MISSING, NOT_UNDERSTOOD)
        self.assume_constant(get)
        return self._stand_in(get())

    def assume_constant(self, get: Callable[[], Any]) -> None:
        value = get()
        if isinstance(value, Tensor | tuple | list | nn.ModuleList | nn.Sequential | MethodType):
            before = _snapshot(value)
            self.premises.append(lambda: _snapshot(get()) == before)
        else:
            self.premises.append(lambda: get() is value)

    def _stand_in(self, value: Any) -> Any:
        if type(value) in (tuple, list):
            return tuple(map(self._stand_in, value))
        if type(value) is nn.ParameterList:
            return self._read(lambda: list(value))
        if isinstance(value, Tensor):
            require(type(value) in (Tensor, nn.Parameter) and value.layout == torch.strided, NOT_UNDERSTOOD)
            self.lasting.append(value.detach().clone())
            return self.lasting[-1]
        require(not isinstance(value, nn.Module) or value in self.parts, "is not one of the module's own parts")
        is_inert = isinstance(value, ModuleType | torch.dtype | torch.device) or callable(value) or is_option(value)
        require(is_inert, "may hold state")
        return value


def _shape(value: Rows | Tensor | Edges | Ends) -> tuple[object, ...]:
    if isinstance(value, Edges):
        return 2, Count(value)
    return (Count(value.edges),) if isinstance(value, Ends) else tensors.shape(value)


def _snapshot(value: Any) -> object:
    """What the proof may have relied on. Of a weight, that is only its shape."""
    if isinstance(value, Tensor):
        return Tensor, value.shape
    if type(value) in (tuple, list):
        return tuple(map(_snapshot, value))
    if type(value) in (nn.ModuleList, nn.Sequential):
        return tuple(value)
    return value if is_option(value) or callable(value) else id(value)

"""A fingerprint of the user's own code, so that runs of different code are never taken for repeats."""

import ast
import importlib.util
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType

from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import fingerprint
from gnnbench.settings import import_target, targets_in

OUR_LIBRARIES = ("gnnbench", "torch", "torch_geometric")  # a result records their versions
INSTALLED = {*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")}

_by_module: dict[str, tuple[ModuleSpec, str]] = {}


def code_fingerprint(config: JobConfig) -> str | None:
    """Covers the files of the config's targets, and the user's files that they import. Comments do not count."""
    targets = sorted({name for name in targets_in(config.as_tree()) if name.partition(".")[0] not in OUR_LIBRARIES})
    return fingerprint(*map(_of_target, targets)) if targets else None


def _of_target(name: str) -> str:
    target = import_target(name)
    module = inspect.getmodule(target)
    if module is None or not str(getattr(module, "__file__", "")).endswith(".py"):
        return fingerprint(*_bytecode(target))  # it was typed into a notebook
    # A file that is edited while a sweep runs does not change the code that is already imported.
    spec, known = _by_module.get(module.__name__, (None, ""))
    if spec is None or spec is not module.__spec__:
        sources: dict[Path, str] = {}
        _gather(Path(str(module.__file__)), module.__package__ or "", sources)
        named_module = sys.modules.get(name.rpartition(".")[0], module)  # it may only pass the target on
        if str(getattr(named_module, "__file__", "")).endswith(".py"):
            _gather(Path(str(named_module.__file__)), named_module.__package__ or "", sources)
        known = fingerprint(*sorted(sources.values()))
        if module.__spec__ is not None:
            _by_module[module.__name__] = module.__spec__, known
    return known


def _gather(path: Path, package: str, sources: dict[Path, str]) -> None:
    """Add a file to `sources`, and every file of the user's that it imports."""
    if path in sources:
        return
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError):  # so it is not imported either
        return
    sources[path] = ast.unparse(tree)
    for name in _imported_names(tree, package):
        for spec in _users_modules(name):
            _gather(Path(str(spec.origin)), spec.parent or "", sources)


def _imported_names(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _users_modules(name: str) -> Iterator[ModuleSpec]:
    """For `a.b.c`, those of `a`, `a.b` and `a.b.c` that are the user's own files. Nothing is imported."""
    parts = name.split(".")
    if parts[0] in OUR_LIBRARIES:
        return
    folders = [folder for folder in sys.path if not _is_installed(folder)]
    for depth in range(1, len(parts) + 1):
        spec = PathFinder.find_spec(".".join(parts[:depth]), folders)
        if spec is None:
            return
        if str(spec.origin).endswith(".py"):
            yield spec
        folders = list(spec.submodule_search_locations or [])


@cache
def _is_installed(folder: str) -> bool:
    return any(Path(folder).resolve().is_relative_to(Path(place).resolve()) for place in INSTALLED)


def _bytecode(value: object) -> Iterator[object]:
    """What a class or function does, for one that has no file."""
    if isinstance(value, CodeType):
        yield value.co_code, value.co_names
        for constant in value.co_consts:
            yield from _bytecode(constant) if isinstance(constant, CodeType) else [constant]
    elif inspect.isfunction(value):
        yield from _bytecode(value.__code__)
    elif inspect.isclass(value):
        for _, method in inspect.getmembers(value, inspect.isfunction):
            if method.__module__ == value.__module__:
                yield from _bytecode(method)

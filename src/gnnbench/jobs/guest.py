"""Run inside someone else's process, and leave it as it was.

A run seeds every generator and sets torch's threads, and the user's own models and loaders may change anything else.
The allocator's settings cannot be put back, so `machine.keeping_freed_memory` leaves them alone in such a process.
"""

import gc
import logging
import os
import random
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from functools import partial
from typing import TypeVar

import numpy as np
import torch

Value = TypeVar("Value")


@contextmanager
def callers_state_kept() -> Iterator[None]:
    """Put back what is global to the process, also after an error. It may be nested, and used as a decorator."""
    with ExitStack() as undo:
        _keep_random_states(undo)
        _keep_torch_settings(undo)
        _keep_interpreter_settings(undo)
        _keep_logging(undo)
        _keep_signal_handlers(undo)
        yield


def _keep(undo: ExitStack, read: Callable[[], Value], write: Callable[[Value], object]) -> None:
    """Write the present value back at the end, if it has changed. Some of torch's setters do more than set."""
    before = read()

    def put_back() -> None:
        if read() != before:
            write(before)

    undo.callback(put_back)


def _keep_attributes(undo: ExitStack, owner: object, *names: str) -> None:
    for name in names:
        _keep(undo, partial(getattr, owner, name), partial(setattr, owner, name))


def _keep_random_states(undo: ExitStack) -> None:
    undo.callback(random.setstate, random.getstate())
    undo.callback(np.random.set_state, np.random.get_state(legacy=False))
    undo.callback(torch.set_rng_state, torch.get_rng_state())
    if torch.backends.mps.is_available():
        undo.callback(torch.mps.set_rng_state, torch.mps.get_rng_state())
    for gpus in (torch.cuda, torch.xpu):
        if gpus.is_initialized():
            undo.callback(gpus.set_rng_state_all, gpus.get_rng_state_all())
        else:  # nothing has been drawn there, and reading a state would start the driver
            undo.callback(gpus.manual_seed_all, torch.initial_seed())


def _keep_torch_settings(undo: ExitStack) -> None:
    _keep(undo, torch.get_num_threads, torch.set_num_threads)
    _keep(undo, torch.get_default_dtype, torch.set_default_dtype)
    _keep(undo, torch.is_grad_enabled, torch.set_grad_enabled)
    _keep(undo, torch.is_anomaly_enabled, torch.set_anomaly_enabled)
    _keep(undo, torch.get_deterministic_debug_mode, torch.set_deterministic_debug_mode)
    _keep(undo, _current_gpu, torch.cuda.set_device)
    _keep_attributes(undo, torch.backends.cudnn, "benchmark", "deterministic")
    _keep_attributes(undo, torch.backends.cuda.matmul, "fp32_precision")
    _keep_attributes(undo, torch.backends.mkldnn.matmul, "fp32_precision")  # type: ignore[attr-defined]
    _keep(undo, _matmul_precision, lambda precision: torch.set_float32_matmul_precision(precision or "highest"))


def _current_gpu() -> int:
    return torch.cuda.current_device() if torch.cuda.is_initialized() else 0


def _matmul_precision() -> str | None:
    try:
        return torch.get_float32_matmul_precision()
    except RuntimeError:  # it has no single value once `fp32_precision` has been set for one backend
        return None


def _keep_interpreter_settings(undo: ExitStack) -> None:
    undo.enter_context(chdir("."))
    undo.enter_context(warnings.catch_warnings())
    undo.enter_context(np.errstate(**np.geterr()))
    undo.callback(_restore_environment, dict(os.environ))
    undo.callback(sys.path.__setitem__, slice(None), list(sys.path))
    undo.callback(gc.enable if gc.isenabled() else gc.disable)
    undo.callback(gc.set_threshold, *gc.get_threshold())


def _restore_environment(before: dict[str, str]) -> None:
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    for name, value in before.items() - os.environ.items():
        os.environ[name] = value


def _keep_logging(undo: ExitStack) -> None:
    _keep(undo, lambda: logging.root.manager.disable, logging.disable)
    for logger in (logging.root, logging.getLogger("gnnbench")):
        undo.callback(setattr, logger, "handlers", list(logger.handlers))
        undo.callback(logger.setLevel, logger.level)
        _keep_attributes(undo, logger, "propagate", "disabled")


def _keep_signal_handlers(undo: ExitStack) -> None:
    if threading.current_thread() is not threading.main_thread():
        return  # no other thread can set a handler
    for number in signal.valid_signals():
        set_from_python = signal.getsignal(number) is not None
        if set_from_python:
            _keep(undo, partial(signal.getsignal, number), partial(signal.signal, number))

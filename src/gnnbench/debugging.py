"""Whether the user wants exceptions as they are, rather than as a few words."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

FULL_ERROR = "HYDRA_FULL_ERROR"
SET_BY_GNNBENCH = "GNNBENCH_SET_HYDRA_FULL_ERROR"  # in the environment, so that workers know it too
DEBUGGER_FILES = ("bdb.py", "pydevd.py")  # pdb's, and that of PyCharm and VS Code


def wants_tracebacks() -> bool:
    is_set_by_user = os.environ.get(FULL_ERROR) == "1" and SET_BY_GNNBENCH not in os.environ
    return is_set_by_user or under_debugger()


@contextmanager
def hydra_raising() -> Iterator[None]:
    """Have Hydra raise its errors rather than print them and exit, so that they can be put into plain words."""
    before = os.environ.get(FULL_ERROR)
    if before == "1":
        yield
        return
    os.environ.update({FULL_ERROR: "1", SET_BY_GNNBENCH: "1"})
    try:
        yield
    finally:
        del os.environ[FULL_ERROR], os.environ[SET_BY_GNNBENCH]
        if before is not None:
            os.environ[FULL_ERROR] = before


def under_debugger() -> bool:
    """Runs then stay in this process, and an error stops the command where it arose."""
    if "bdb" not in sys.modules and "pydevd" not in sys.modules:
        return False
    return any(frame.f_code.co_filename.endswith(DEBUGGER_FILES) for frame, _ in traceback.walk_stack(None))

"""Run jobs in forked processes, which share the parent's data without copying it."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from gnnbench.errors import UserError

Job = Callable[[], None]


def can_fork() -> bool:
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def run_all(jobs: Sequence[Job], workers: int) -> Iterator[int]:
    """Start the jobs in order, and yield each one's number when it has finished.

    A job must use one thread: a forked process hangs if it starts more after its parent has.
    """
    if workers == 1:
        for number, job in enumerate(jobs):
            job()
            yield number
        return
    context = multiprocessing.get_context("fork")
    waiting = deque(enumerate(jobs))
    running: dict[Connection, tuple[int, BaseProcess]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                number, job = waiting.popleft()
                ours, theirs = context.Pipe(duplex=False)
                process = context.Process(target=_run, args=(job, theirs))
                process.start()
                theirs.close()
                running[ours] = number, process
            ready = wait(list(running))
            for pipe in [pipe for pipe in running if pipe in ready]:
                number, finished = running.pop(pipe)
                _check_outcome(pipe, finished)
                yield number
    finally:
        for _, unfinished in running.values():
            unfinished.kill()
            unfinished.join()


def _check_outcome(pipe: Connection, process: BaseProcess) -> None:
    try:
        error = pipe.recv()
    except EOFError:
        process.join()
        cause = "was killed, most likely for lack of memory" if process.exitcode == -9 else "died"
        raise UserError(f"A member's process {cause}. With threads=1 they train one at a time.") from None
    finally:
        pipe.close()
    process.join()
    if error is not None:
        raise error


def _run(job: Job, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    logging.disable()  # the parent's handlers write to its screen or pipe
    try:
        job()
    except (UserError, MemoryError, OSError) as error:
        pipe.send(error)
    except Exception:
        pipe.send(RuntimeError(f"A member failed:\n{traceback.format_exc()}"))
    else:
        pipe.send(None)


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)

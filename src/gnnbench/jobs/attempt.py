"""Try a run, log it in its job's folder, and tell whoever is watching how it ends."""

import errno
import logging
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import torch

from gnnbench.atomic import write_text
from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset, fingerprint
from gnnbench.debugging import under_debugger, wants_tracebacks
from gnnbench.errors import UserError
from gnnbench.jobs.code import code_fingerprint
from gnnbench.jobs.run import train_run
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.locks import Busy, locked
from gnnbench.runs.messages import Finished, Listener, Note, RunId

log = logging.getLogger("gnnbench")

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

DataReader = Callable[[JobConfig], Dataset]


@dataclass(frozen=True)
class QueuedRun:
    id: RunId
    config: JobConfig


def attempt(run: QueuedRun, notify: Listener, read_data: DataReader) -> None:
    """Whatever goes wrong, the last message is `Finished`. Only a debugger gets the exception itself."""
    folder = run.id.folder
    try:
        folder.path.mkdir(exist_ok=True)
        with locked(folder.path), _logging_to(run.id, notify):
            if not folder.finished:  # another process may have finished it since it was queued
                _remove_leftovers(run.id)
                data = checked_data(run.id.job, run.config, read_data)
                train_run(run.id, run.config, data, notify)
    except Busy as error:
        notify(Finished(run.id, str(error)))
    except Exception as error:
        if isinstance(error, BdbQuit) or under_debugger():
            raise
        reason = _in_words(error, run.id)
        details = traceback.format_exc()
        message = record_failure(run.id, reason, "" if isinstance(error, UserError) else details)
        notify(Finished(run.id, f"{reason}\n{details}") if wants_tracebacks() else message)
    else:
        notify(Finished(run.id, None))


def checked_data(job: JobFolder, config: JobConfig, read_data: DataReader) -> Dataset:
    """The job's data. It, and the user's code, must be what the job's earlier runs had."""
    torch.set_num_threads(1)  # a process that has used more cannot be forked
    job.check_same_code(code_fingerprint(config))
    data = read_data(config)
    job.check_same_data(fingerprint(data))
    return data


def record_failure(run: RunId, reason: str, details: str = "") -> Finished:
    """Note a failure in the job's folder, unless a full disk is the very reason."""
    with suppress(OSError), (run.job.path / "log.txt").open("a", encoding="utf-8") as file:
        file.write(f"seed {run.seed} failed: {reason}\n{details}")
        run.folder.path.mkdir(exist_ok=True)
        write_text(run.folder.path / "error.txt", reason)
    return Finished(run, reason)


def _remove_leftovers(run: RunId) -> None:
    for path in (run.folder.path / "error.txt", *run.folder.path.glob(".*.partial*")):
        path.unlink(missing_ok=True)


def _in_words(error: Exception, run: RunId) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error):
        return "Out of memory. Try loader=neighbor, a smaller loader.batch_size or a narrower model."
    if "more than 1 value per channel" in str(error):
        return "The model's batch norm got a batch with a single row. Raise loader.batch_size, or use layer norm."
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        return f"Cannot write: {error.strerror}. Make room, then: python -m gnnbench resume {run.job.path}"
    return f"{type(error).__name__}: {error}\nThe traceback is in {run.job.path / 'log.txt'}"


class _NoteHandler(logging.Handler):
    def __init__(self, notify: Listener) -> None:
        super().__init__(logging.INFO)
        self.notify = notify

    def emit(self, record: logging.LogRecord) -> None:
        self.notify(Note(record.getMessage()))


@contextmanager
def _logging_to(run: RunId, notify: Listener) -> Iterator[None]:
    """Everything that gnnbench logs goes to the job's `log.txt`, and its notes also to the listener."""
    file = logging.FileHandler(run.job.path / "log.txt", encoding="utf-8")
    file.setFormatter(logging.Formatter(f"%(asctime)s seed {run.seed}: %(message)s"))
    handlers, level, propagate = log.handlers, log.level, log.propagate
    log.handlers = [file, _NoteHandler(notify)]
    log.setLevel(logging.DEBUG)
    log.propagate = False
    try:
        yield
    finally:
        log.handlers = handlers
        log.setLevel(level)
        log.propagate = propagate
        file.close()

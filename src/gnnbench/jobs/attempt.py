"""Try a run, log it in its job's folder, and tell whoever is watching how it goes."""

import errno
import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch

from gnnbench.atomic import write_text
from gnnbench.data.dataset import fingerprint
from gnnbench.errors import UserError
from gnnbench.jobs.build import Reader
from gnnbench.jobs.code import code_fingerprint
from gnnbench.jobs.run import OnEpoch, train_run
from gnnbench.runs.locks import Busy, locked
from gnnbench.runs.messages import Epoch, Finished, Listener, Note, Unit

log = logging.getLogger("gnnbench")


def attempt(unit: Unit, tell: Listener, read: Reader) -> None:
    """Whatever goes wrong, the last thing told is `Finished`."""
    folder, told = unit.job.run(unit.seed), 0.0

    def on_epoch(epoch: int, epochs: int, values: dict[str, float]) -> None:
        nonlocal told
        milestone = epoch % max(epochs // 10, 1) == 0
        if milestone or time.monotonic() - told > 0.1:
            told, message = time.monotonic(), Epoch(unit, epoch, epochs, values, milestone)
            tell(message)
            if milestone:
                log.debug("epoch %d  %s", epoch, message.text)

    try:
        folder.path.mkdir(exist_ok=True)
        with locked(folder.path), _logging_to(unit, tell):
            if not folder.finished:  # another process may have finished it since it was queued
                _train(unit, read, on_epoch)
    except Busy as error:
        tell(Finished(unit, str(error)))
    except Exception as error:
        tell(failure(unit, _in_words(error, unit), "" if isinstance(error, UserError) else traceback.format_exc()))
    else:
        tell(Finished(unit, None))


def _train(unit: Unit, read: Reader, on_epoch: OnEpoch) -> None:
    folder = unit.job.run(unit.seed)
    for leftover in (folder.path / "error.txt", *folder.path.glob(".*.partial*")):
        leftover.unlink(missing_ok=True)
    torch.set_num_threads(1)
    unit.job.check_same_code(code_fingerprint(unit.config))
    data = read(unit.config)
    unit.job.hold_to(fingerprint(data))
    train_run(unit.config, data, unit.seed, folder, on_epoch)


def failure(unit: Unit, reason: str, details: str = "") -> Finished:
    """Note a failure in the job's folder, unless a full disk is the very reason."""
    with suppress(OSError), (unit.job.path / "log.txt").open("a", encoding="utf-8") as file:
        file.write(f"seed {unit.seed} failed: {reason}\n{details}")
        unit.job.run(unit.seed).path.mkdir(exist_ok=True)
        write_text(unit.job.run(unit.seed).path / "error.txt", reason)
    return Finished(unit, reason)


def _in_words(error: Exception, unit: Unit) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error):
        return "Out of memory. Try loader=neighbor, a smaller loader.batch_size or a narrower model."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"Cannot write: {error.strerror}. Make room, then: python -m gnnbench resume {unit.job.path}"
    return f"{type(error).__name__}: {error}\nThe traceback is in {unit.job.path / 'log.txt'}"


class _Teller(logging.Handler):
    def __init__(self, tell: Listener) -> None:
        super().__init__(logging.INFO)
        self.tell = tell

    def emit(self, record: logging.LogRecord) -> None:
        self.tell(Note(record.getMessage()))


@contextmanager
def _logging_to(unit: Unit, tell: Listener) -> Iterator[None]:
    file = logging.FileHandler(unit.job.path / "log.txt", encoding="utf-8")
    file.setFormatter(logging.Formatter(f"%(asctime)s seed {unit.seed}: %(message)s"))
    before = log.handlers, log.level, log.propagate
    log.handlers, log.propagate = [file, _Teller(tell)], False
    log.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        log.handlers, level, log.propagate = before
        log.setLevel(level)
        file.close()

"""A run's TensorBoard file. `SummaryWriter` would take a third of a small epoch."""

import struct
import time
from pathlib import Path

import google_crc32c
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.hparams.summary_v2 import hparams_pb

from gnnbench.tree import Tree

FLUSH_SECONDS = 1


class Events:
    def __init__(self, folder: Path, settings: Tree | None) -> None:
        """Any `settings` go to the HParams tab, which averages a job's runs."""
        for earlier in folder.glob("events.out.tfevents.*"):
            earlier.unlink()
        self._file = (folder / f"events.out.tfevents.{int(time.time())}.gnnbench").open("wb")
        self._flushed = 0.0
        self._write(Event(file_version="brain.Event:2"))
        if settings is None:
            return
        shown = {
            key: value if isinstance(value, int | float) else str(value)
            for key, value in settings.items()
            if not key.endswith("_target_")
        }
        job = folder.absolute().parent
        self._write(Event(summary=hparams_pb(shown, trial_id=f"{job.name} in {job.parent.name}")))

    def add(self, step: int, values: dict[str, float]) -> None:
        event = Event(step=step)
        for tag, value in values.items():
            event.summary.value.add(tag=tag, simple_value=value)
        self._write(event)

    def close(self) -> None:
        self._file.close()

    def _write(self, event: Event) -> None:
        now = time.time()
        event.wall_time = now
        record = event.SerializeToString()
        length = struct.pack("<Q", len(record))
        self._file.write(length + _checksum(length) + record + _checksum(record))
        if now - self._flushed > FLUSH_SECONDS:
            self._flushed = now
            self._file.flush()


def _checksum(data: bytes) -> bytes:
    """The masked CRC of the TFRecord format."""
    crc = google_crc32c.value(data)
    rotated = crc >> 15 | crc << 17
    return struct.pack("<I", (rotated + 0xA282EAD8) & 0xFFFFFFFF)

"""A run's losses and scores, as TensorBoard reads them."""

import os
import time
from io import BytesIO
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from glass_perception.storage import append


class Curves:
    """Writes at once, because TensorBoard's writer dies in its thread when the disk is full."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"events.out.tfevents.{int(time.time())}.{os.getpid()}"

    def add(self, values: dict[str, float], step: int) -> None:
        if not self.path.exists():
            self._write(file_version="brain.Event:2")
        scalars = [{"tag": name, "simple_value": value} for name, value in values.items()]
        self._write(step=step, summary={"value": scalars})

    def _write(self, **fields: Any) -> None:
        record = BytesIO()
        RecordWriter(record).write(Event(wall_time=time.time(), **fields).SerializeToString())
        append(self.path, record.getvalue())

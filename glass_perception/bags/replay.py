"""Sensor messages through the node's own pipeline, into a bag and a report."""

import math
import time
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from glass_perception.arrays import Mask
from glass_perception.bags.job import Job
from glass_perception.bags.pace import Pace
from glass_perception.bags.reader import Record
from glass_perception.bags.writer import BagWriter, make
from glass_perception.errors import GlassError
from glass_perception.evaluation.corrections import export_frame
from glass_perception.evaluation.report import Report
from glass_perception.frame import Frame
from glass_perception.messages.layout import header_message, image_message
from glass_perception.messages.outputs import OUTPUTS, output_message
from glass_perception.messages.sensors import info_message
from glass_perception.pipeline import Pipeline
from glass_perception.result import Result
from glass_perception.sensors.assembler import FrameAssembler
from glass_perception.sensors.headers import SECOND
from glass_perception.sensors.topics import Role

_BULKY = ("depth", "points", "overlay")  # megabytes a frame, even compressed


class Replay:
    """Is fed messages in order of log time. A frame's outputs are logged when it was complete."""

    def __init__(
        self,
        job: Job,
        pipeline: Pipeline,
        topics: Mapping[Role, str],
        writer: BagWriter,
        report: Report,
        truth: Callable[[Frame], Mask | None] | None,
    ) -> None:
        self._job, self._pipeline, self._truth = job, pipeline, truth
        self._writer, self._report = writer, report
        self._assembler = FrameAssembler(job.inputs, topics, self._skip)
        self._bulky_pace = Pace(job.bulky_rate)
        self._now_ns = self._first_ns = 0
        self.reached_s = job.start  # the time of the last frame that was processed

    def add(self, role: Role, record: Record, seconds: float) -> None:
        try:
            message, cdr = record.decoded()
        except GlassError as error:
            (self._report.skip if role is Role.IMAGE else self._report.notice)(seconds, str(error))
            return
        self._now_ns = max(self._now_ns, record.log_ns)
        self._first_ns = record.log_ns - round(seconds * SECOND)
        if role in (Role.TF, Role.TF_STATIC):
            self._writer.write(f"/{role.value}", self._now_ns, message, cdr)
        elif self._job.keep_inputs:
            self._writer.write(record.channel.topic, self._now_ns, message, cdr)
        self._assembler.add(role, message, self._now_ns)

    def results(self, *, last: bool = False) -> Iterator[Result]:
        """Processes the frames that are complete or, if no more messages will come, all."""
        for capture in self._assembler.ready(math.inf if last else self._now_ns):
            seconds, started = self._seconds(capture.arrived_ns), time.perf_counter()
            try:
                result = self._pipeline.process(capture.decode())
            except GlassError as error:
                self._report.skip(seconds, str(error))
                continue
            except Exception as error:  # as in the node, no frame ends the run
                self._report.skip(seconds, f"unexpected {error!r}; please report it with the bag")
                continue
            self.reached_s = seconds
            latency = time.perf_counter() - started
            truth = self._true_mask(result.frame, seconds)
            self._write(result, truth, bulky=self._bulky_pace.due(seconds))
            self._report.add(seconds, result, latency, capture.notices.values(), truth)
            if self._job.export:
                export_frame(self._job.export, result)
            yield result

    def _seconds(self, log_ns: int) -> float:
        return (log_ns - self._first_ns) / SECOND

    def _skip(self, log_ns: int, reason: str) -> None:
        self._report.skip(self._seconds(log_ns), reason)

    def _write(self, result: Result, truth: Mask | None, *, bulky: bool) -> None:
        frame = result.frame
        # Viewers look for the calibration beside the images.
        messages = {"camera_info": frame.camera and info_message(make, frame)}
        for name in OUTPUTS:
            if bulky or name not in _BULKY:
                messages[name] = output_message(make, name, result)
        if truth is not None:
            header = header_message(make, frame.stamp_ns, frame.frame_id)
            messages["true_mask"] = image_message(make, header, truth * np.uint8(255), "mono8")
        for name, message in messages.items():
            if message:
                self._writer.write(f"/glass/{name}", self._now_ns, message)

    def _true_mask(self, frame: Frame, seconds: float) -> Mask | None:
        try:
            truth = self._truth(frame) if self._truth else None
            if truth is not None and truth.shape != frame.image.shape[:2]:
                sizes = (f"{each.shape[1]}×{each.shape[0]}" for each in (truth, frame.image))
                raise GlassError("the true mask is {}, but the image is {}".format(*sizes))
        except GlassError as error:
            self._report.notice(seconds, f"Not scored: {error}")
            return None
        return truth

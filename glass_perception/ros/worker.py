"""The thread that runs the pipeline while the node goes on receiving."""

import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from threading import Condition, Thread
from typing import Any

from threadpoolctl import threadpool_limits

from glass_perception.errors import GlassError
from glass_perception.frame import Quality
from glass_perception.pipeline import Pipeline
from glass_perception.result import Result
from glass_perception.ros.health import Health
from glass_perception.sensors.assembler import FrameAssembler
from glass_perception.sensors.capture import Capture
from glass_perception.sensors.headers import SECOND
from glass_perception.sensors.quality import REMEDIES
from glass_perception.sensors.topics import Role
from glass_perception.settings.node import NodeSettings

_POLL = 0.05  # seconds; an image's wait can run out with no message to wake us
_FOREIGN_CLOCK = 10.0  # seconds


class Worker:
    """Takes the newest frame each time that it is free. No frame can end it.

    It also loads the network. Each thread that uses torch gets its own team of OpenMP threads, and
    with more of those than cores they sleep between layers, which is much slower.
    """

    def __init__(
        self,
        settings: NodeSettings,
        load: Callable[[], Pipeline],
        publish: Callable[[Result], None],
        ros_time_ns: Callable[[], int],
    ) -> None:
        self.settings = settings
        self.health = Health()
        self.assembler = FrameAssembler(settings, {})
        self.last_image: float | None = None  # on the monotonic clock, as is busy_since
        self.busy_since: float | None = None
        self._taken_at = -math.inf
        self._publish = publish
        self._ros_time_ns = ros_time_ns
        self._changed = Condition()
        self._stopping = self._clearing = False
        loaded: Future[Pipeline] = Future()
        self._thread = Thread(None, self._run, "glass pipeline", (load, loaded), daemon=True)
        self._thread.start()
        self.pipeline = loaded.result()

    def follow(self, topics: Mapping[Role, str]) -> None:
        with self._changed:
            self.assembler.follow(topics)

    def receive(self, role: Role, message: Any) -> None:
        with self._changed:
            self.assembler.add(role, message, time.monotonic_ns())
            if role is Role.IMAGE:
                self.last_image = time.monotonic()
            self._changed.notify()

    def clear(self) -> None:
        """Forgets every pane before the next frame."""
        self._clearing = True

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join()

    def _run(self, load: Callable[[], Pipeline], loaded: Future[Pipeline]) -> None:
        try:
            loaded.set_result(load())
        except Exception as error:
            loaded.set_exception(error)
            return
        threadpool_limits(1, "blas")  # its threads would spin after each small product
        while not self._stopping:
            try:
                if capture := self._next():
                    self._process(capture)
            except GlassError as error:
                self.health.skipped(str(error))
            except Exception as error:
                self.health.skipped(f"unexpected {error!r}; please report it with a bag")
            self.busy_since = None

    def _next(self) -> Capture | None:
        with self._changed:
            while not self._stopping:
                now, rate = time.monotonic(), self.settings.max_rate
                early = self._taken_at + 1 / rate - now if rate else 0.0
                if early <= 0 and (capture := self.assembler.newest(time.monotonic_ns())):
                    self._taken_at = now
                    return capture
                self._changed.wait(early if 0 < early < _POLL else _POLL)
        return None

    def _process(self, capture: Capture) -> None:
        started = self.busy_since = time.monotonic()
        if self.pipeline.settings is not self.settings:
            self.pipeline.retune(self.settings)
        if self._clearing:
            self._clearing = False
            self.pipeline.memory.clear()
        result = self.pipeline.process(capture.decode())
        self._publish(result)
        latency = time.monotonic() - started
        age = (self._ros_time_ns() - capture.stamp_ns) / SECOND
        warnings = capture.notices
        if result.quality is not Quality.GOOD:
            warnings["quality"] = (
                f"The image is {result.quality.value}, so glass can be added but not removed. "
                f"If this lasts, {REMEDIES[result.quality]}"
            )
        if abs(age - latency) > _FOREIGN_CLOCK:
            warnings["stamps"] = (
                f"Images are stamped {abs(age):.0f} s from this node's clock, so Nav2 may drop the "
                "clouds: synchronise the clocks, or set use_sim_time for a simulator or a bag"
            )
        self.health.processed(latency, age, warnings)

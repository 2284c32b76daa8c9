"""A topic's recent messages, bounded in number and in size."""

import math
from collections import deque
from typing import Any, NamedTuple

from glass_perception.sensors.calibration import info_content
from glass_perception.sensors.headers import SECOND, stamp_of

_MAX_MESSAGES = 32
_MAX_BYTES = 128 << 20
_UNCONTRADICTED_NS = 2 * SECOND


class Arrival(NamedTuple):
    message: Any
    stamp_ns: int
    arrived_ns: int
    size: int

    @classmethod
    def of(cls, message: Any, now_ns: int) -> "Arrival":
        return cls(message, stamp_of(message), now_ns, len(getattr(message, "data", ())))


class Stream(deque[Arrival]):
    """In order of arrival, so a clock that jumps needs no special care."""

    @property
    def full(self) -> bool:
        large = len(self) > 1 and sum(arrival.size for arrival in self) >= _MAX_BYTES
        return large or len(self) >= _MAX_MESSAGES

    def add(self, arrival: Arrival) -> None:
        # Left in, a message that was stamped too late would be paired with a later image.
        if len(self) > 1 and self[-2].stamp_ns < arrival.stamp_ns < self[-1].stamp_ns:
            self.pop()
        while self.full:
            self.popleft()
        self.append(arrival)

    def nearest(self, stamp_ns: int) -> Arrival | None:
        """The message whose stamp is closest; of equals, the last to arrive."""
        return min(reversed(self), key=lambda entry: abs(entry.stamp_ns - stamp_ns), default=None)

    def lag(self, stamp_ns: int) -> float:
        """How far the last message is behind a stamp (ns); infinite if there is none."""
        return stamp_ns - self[-1].stamp_ns if self else math.inf


class Calibrations(Stream):
    """CameraInfos. One that differs from the last is doubted, and dropped if the next one agrees
    with the last again."""

    _doubted: Arrival | None = None

    def add(self, arrival: Arrival) -> None:
        content, doubted, self._doubted = info_content(arrival.message), self._doubted, None
        if doubted and content != info_content(self[-1].message):
            super().add(doubted)
        if self and content != info_content(self[-1].message):
            self._doubted = arrival
        else:
            super().add(arrival)

    def clear(self) -> None:
        super().clear()
        self._doubted = None

    def candidates(self, image: Arrival) -> list[Any]:
        """The one that is believed, then the doubted one: the image may have changed with it."""
        doubted = self._doubted
        if doubted and image.arrived_ns - doubted.arrived_ns > _UNCONTRADICTED_NS:
            self.clear()  # a latched calibration is sent only once
            self.append(doubted)
        return [each.message for each in (self.nearest(image.stamp_ns), self._doubted) if each]

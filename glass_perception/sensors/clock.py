"""Telling one image with a wrong stamp from a clock that has jumped."""

from collections import deque
from collections.abc import Callable, Sequence

from glass_perception.sensors.headers import CLOCK_JUMP_NS, SECOND
from glass_perception.sensors.links import HOLD_NS, Link
from glass_perception.sensors.streams import Arrival

_JITTER_NS = SECOND // 10
_TF_SKEW_NS = 2 * SECOND  # TF that is further from the images has stopped, or is on another clock
_OUTVOTE_NS = 2 * SECOND  # of images on a new clock, after which TF's disagreement no longer counts


class ImageClock:
    """Passes images on in order of their stamps, which step back only where the clock did.

    An image that is out of step is held until TF or the next images bear it out or refute it.
    `tf` is always the moving links between the odometry frame and the camera.
    """

    def __init__(
        self, accept: Callable[[Arrival], None], drop: Callable[[Arrival, str], None]
    ) -> None:
        self._pass_on, self._drop = accept, drop
        self._last: Arrival | None = None
        self._steps: deque[int] = deque(maxlen=2)  # between the last images that were accepted
        self._held: Arrival | None = None
        self._began_ns = self._held_since_ns = 0  # the first stamps of the two runs

    @property
    def holding(self) -> bool:
        return self._held is not None

    def add(self, image: Arrival, tf: Sequence[Link]) -> None:
        last, held = self._last, self._held
        if last is None or self._in_step(last, image, tf):
            self._drop_held()
            self._accept(image)
        elif held and self._continues(last, held, image):
            if self._outvotes(last, image, tf):
                self._accept(held)
                self.add(image, tf)
            else:
                self._drop_held()
                self._held = image
        elif 0 < last.stamp_ns - image.stamp_ns <= CLOCK_JUMP_NS:
            self._refuse(image)
        else:
            self._drop_held()
            self._held, self._held_since_ns = image, image.stamp_ns

    def review(self, tf: Sequence[Link], *, final: bool = False) -> None:
        """Accepts the held image if TF has come to agree. With `final`, it is settled now."""
        last, held = self._last, self._held
        if not (last and held):
            return
        if self._in_step(last, held, () if final else tf) or _rewound_to(held, last, tf):
            self._accept(held)
        elif final:
            self._drop_held()

    def _in_step(self, last: Arrival, image: Arrival, tf: Sequence[Link]) -> bool:
        step = image.stamp_ns - last.stamp_ns
        if step <= min(self._steps, default=0) + _JITTER_NS:
            return step >= 0
        if _running(tf, last):  # a better witness than the time of arrival, which may be simulated
            return _reached_ns(tf) >= image.stamp_ns - HOLD_NS
        return _as_time_passed(last, image)

    def _continues(self, last: Arrival, held: Arrival, image: Arrival) -> bool:
        if not held.stamp_ns < image.stamp_ns < last.stamp_ns:
            return last.stamp_ns < held.stamp_ns < image.stamp_ns
        near = image.stamp_ns - held.stamp_ns <= max(self._steps, default=0) + CLOCK_JUMP_NS
        return near or _as_time_passed(held, image)

    def _outvotes(self, last: Arrival, image: Arrival, tf: Sequence[Link]) -> bool:
        """Whether a run of images that this one continues is believed without TF's word."""
        if not _running(tf, last) or _as_time_passed(last, image):
            return True
        # A few images cannot outweigh a long run, but the very first stamp may be the wrong one.
        needed_ns = min(_OUTVOTE_NS, last.stamp_ns - self._began_ns)
        return image.stamp_ns - self._held_since_ns >= needed_ns

    def _accept(self, image: Arrival) -> None:
        if self._last and image.stamp_ns >= self._last.stamp_ns:
            self._steps.append(image.stamp_ns - self._last.stamp_ns)
        else:
            self._began_ns = image.stamp_ns
        self._last, self._held = image, None
        self._pass_on(image)

    def _drop_held(self) -> None:
        if self._held:
            self._refuse(self._held)
        self._held = None

    def _refuse(self, image: Arrival) -> None:
        early = self._last and image.stamp_ns < self._last.stamp_ns
        side = "before" if early else "too long after"
        self._drop(image, f"the image is stamped {side} the one that it follows")


def _reached_ns(tf: Sequence[Link]) -> int:
    return min(link.samples[-1].stamp_ns for link in tf)


def _running(tf: Sequence[Link], last: Arrival) -> bool:
    return bool(tf) and last.stamp_ns - _reached_ns(tf) < _TF_SKEW_NS


def _as_time_passed(first: Arrival, second: Arrival) -> bool:
    passed_ns = second.arrived_ns - first.arrived_ns
    return 0 <= second.stamp_ns - first.stamp_ns <= passed_ns + _JITTER_NS


def _rewound_to(image: Arrival, last: Arrival, tf: Sequence[Link]) -> bool:
    return image.stamp_ns < last.stamp_ns and any(
        link.rewound
        and link.heard_ns < last.stamp_ns - CLOCK_JUMP_NS
        and abs(link.heard_ns - image.stamp_ns) < _TF_SKEW_NS
        for link in tf
    )

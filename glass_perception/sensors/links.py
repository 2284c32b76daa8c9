"""One frame's poses in its parent. A sample that breaks with the rest needs a second to agree."""

import math
from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from glass_perception.arrays import Floats
from glass_perception.errors import GlassError
from glass_perception.sensors.headers import CLOCK_JUMP_NS, SECOND
from glass_perception.sensors.tf_messages import Pose

HOLD_NS = SECOND // 20  # how far past its samples a transform still counts
_HISTORY_NS = 10 * SECOND
_RECENT_NS = 3 * SECOND
_MAX_SAMPLES = 4000
# What a robot can do between two samples. More is not refused, only doubted until the next one.
_JITTER = 0.1  # metres
_ACCELERATION = 5.0  # m/s²
_SPEED_GAIN = 2.0  # m/s, however long the time between them
_FIRST_SPEED = 5.0  # m/s, assumed until one is measured
_TOP_SPEED = 30.0
_MOUNT_CHANGE = 5.0  # metres; no recalibration takes a sensor this much further from its parent


class Sample(NamedTuple):
    stamp_ns: int
    pose: Pose
    leapt: bool = False  # no motion leads here from the sample before, as when odometry is reset


_stamp = attrgetter("stamp_ns")


class Link:
    """`samples` are those that are believed, in order of time. There is always one."""

    def __init__(self, parent: str, child: str, static: bool, first: Sample) -> None:
        self.parent, self.child, self.static = parent, child, static
        self.samples = [first]
        self.heard_ns = first.stamp_ns  # the stamp that came last, believed or not
        self._doubted: Sample | None = None
        self._rewound_ns = -math.inf  # the stamp to which the samples last jumped back

    def add(self, sample: Sample) -> None:
        samples, doubted, self._doubted = self.samples, self._doubted, None
        last, self.heard_ns = samples[-1], sample.stamp_ns
        if self.static:
            further = math.hypot(*sample.pose[:3]) - math.hypot(*last.pose[:3])
            if further < _MOUNT_CHANGE or (doubted and doubted.pose == sample.pose):
                samples[0] = sample
            else:
                self._doubted = sample
        elif doubted and _bears_out(sample, doubted, last):
            self._believe(doubted, _speed(doubted, sample))
            samples.append(sample)
        elif _reaches(last, sample, _speed(*samples[-2:]) if len(samples) > 1 else _FIRST_SPEED):
            # The newest sample cannot expire the others: its stamp may yet prove wrong.
            expired = bisect_left(samples, last.stamp_ns - _HISTORY_NS, key=_stamp)
            del samples[: max(expired, len(samples) - _MAX_SAMPLES)]
            samples.append(sample)
        else:
            self._doubted = sample

    @property
    def rewound(self) -> bool:
        """Whether the stamps have just jumped back, if only in the last sample."""
        return self._behind(self.heard_ns) or self.heard_ns - self._rewound_ns < _RECENT_NS

    def rewind(self) -> None:
        """Another sensor says that the clock jumped back, which bears out a sample that did."""
        if self._doubted and self._behind(self._doubted.stamp_ns):
            self._believe(self._doubted, 0.0)
            self._doubted = None
        self._rewound_ns = -math.inf

    def lag(self, stamp_ns: int) -> int:
        return stamp_ns - self.samples[self._last_for(stamp_ns)].stamp_ns

    def leaps(self, start_ns: int, end_ns: int) -> bool:
        """Whether the poses at two stamps may lie on either side of a reset."""
        first, last = (bisect_left(self.samples, each, key=_stamp) for each in (start_ns, end_ns))
        return any(sample.leapt for sample in self.samples[first : last + 1])

    def at(self, stamp_ns: int) -> Floats:
        index, newest = bisect_left(self.samples, stamp_ns, key=_stamp), self._last_for(stamp_ns)
        before, after = (self.samples[min(max(each, 0), newest)] for each in (index - 1, index))
        start, end = before.stamp_ns, after.stamp_ns
        if not self.static and not start - HOLD_NS <= stamp_ns <= end + HOLD_NS:
            gap = f"{abs(stamp_ns - end) / SECOND:.2f} s"
            span = f"ends {gap} before" if stamp_ns > end else f"starts {gap} after"
            raise GlassError(
                f"TF from {self.parent} to {self.child} {span} the stamp; "
                "check that it is published on the camera's clock, or raise max_wait"
            )
        position, rotation = np.array(before.pose[:3]), Rotation.from_quat(before.pose[3:])
        if end > start:
            share = (stamp_ns - start) / (end - start)
            share = round(share) if after.leapt else share
            turn = (rotation.inv() * Rotation.from_quat(after.pose[3:])).as_rotvec()
            position = position + share * (np.array(after.pose[:3]) - position)
            rotation = rotation * Rotation.from_rotvec(share * turn)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = rotation.as_matrix(), position
        return pose

    def _last_for(self, stamp_ns: int) -> int:
        """The newest sample's index. One far ahead of its turn speaks only for its own moment."""
        newest = len(self.samples) - 1
        if newest < 2:
            return newest
        first, second, third = (sample.stamp_ns for sample in self.samples[-3:])
        ahead = third - second > 2 * (second - first) + HOLD_NS
        return newest - (ahead and stamp_ns < third - HOLD_NS)

    def _behind(self, stamp_ns: int) -> bool:
        return self.samples[-1].stamp_ns - stamp_ns > CLOCK_JUMP_NS

    def _believe(self, sample: Sample, speed: float) -> None:
        samples = self.samples
        if self._behind(sample.stamp_ns):
            self._rewound_ns = sample.stamp_ns
        del samples[bisect_right(samples, sample.stamp_ns, key=_stamp) :]
        leapt = bool(samples) and not _reaches(samples[-1], sample, speed)
        samples.append(sample._replace(leapt=leapt))
        del samples[:-_MAX_SAMPLES]


def _distance(first: Sample, second: Sample) -> float:
    """In metres. A turn counts as the arc of a point half a metre from its axis."""
    one, other = first.pose, second.pose
    cosine = abs(one[3] * other[3] + one[4] * other[4] + one[5] * other[5] + one[6] * other[6])
    return math.dist(one[:3], other[:3]) + math.acos(min(cosine, 1.0))


def _speed(first: Sample, second: Sample) -> float:
    # Over a few milliseconds, noise would pass for speed.
    seconds = max((second.stamp_ns - first.stamp_ns) / SECOND, 0.02)
    return min(_distance(first, second) / seconds, _TOP_SPEED)


def _reaches(first: Sample, second: Sample, speed: float) -> bool:
    seconds = (second.stamp_ns - first.stamp_ns) / SECOND
    speed += min(_ACCELERATION * seconds, _SPEED_GAIN)
    return seconds >= 0 and _distance(first, second) <= _JITTER + speed * seconds


def _bears_out(sample: Sample, doubted: Sample, last: Sample) -> bool:
    """Whether a sample goes on from the doubted one, and not from the last that is believed."""
    if not _reaches(doubted, sample, _TOP_SPEED):
        return False
    if doubted.stamp_ns < last.stamp_ns:
        return sample.stamp_ns < last.stamp_ns
    return _distance(doubted, sample) < _distance(last, sample)

"""The TF tree: where one frame was in another at a given time."""

import math
from collections import OrderedDict
from collections.abc import Iterable
from typing import Any

import numpy as np

from glass_perception.arrays import Floats
from glass_perception.errors import GlassError
from glass_perception.sensors.headers import SECOND
from glass_perception.sensors.links import Link, Sample
from glass_perception.sensors.tf_messages import TransformReader

_MAX_FRAMES = 2000
_FURTHEST = 1e9  # metres
_ABANDONED_NS = SECOND


def moved(points: Floats, transform: Floats) -> Floats:
    """Points (…, 3) as float32 in the frame that a 4×4 transform leads to."""
    # Double precision keeps centimetres where the odometry frame is kilometres away.
    matrix = transform.astype(points.dtype if abs(transform[:3, 3]).max() < 100 else np.float64)
    result: Floats = (points @ matrix[:3, :3].T + matrix[:3, 3]).astype(np.float32, copy=False)
    return result


def inverted(transform: Floats) -> Floats:
    """A rigid 4×4 transform undone. np.linalg would leave BLAS threads spinning on a core."""
    inverse = np.eye(4)
    inverse[:3, :3] = transform[:3, :3].T
    inverse[:3, 3] = -transform[:3, 3] @ transform[:3, :3]
    return inverse


class TransformTree:
    """The last ten seconds of TF."""

    def __init__(self) -> None:
        self.shape = 0  # changes whenever a frame or its parent does
        self._links: OrderedDict[str, Link] = OrderedDict()  # by child, in order of last update
        self._rivals: dict[str, Link] = {}  # what the last message said, if it named another link
        self._asked: set[str] = set()  # the children of the links that have been needed
        self._reader = TransformReader()

    def add(self, message: Any, *, static: bool = False) -> None:
        """Takes a TFMessage or its bytes. As in tf2, what is no rigid motion is ignored."""
        for parent, child, stamp_ns, pose in self._reader.read(message, self._asked):
            norm = math.hypot(*pose[3:])
            if abs(norm - 1) < 0.05 and math.hypot(*pose[:3]) < _FURTHEST:
                sample = Sample(stamp_ns, (*pose[:3], *(part / norm for part in pose[3:])))
                self._add(parent, child, static, sample)

    def lookup(self, target: str, source: str, stamp_ns: int) -> Floats:
        """The 4×4 transform that takes points from the source frame to the target frame."""
        for child, rival in list(self._rivals.items()):
            # A static transform is sent only once, so it wins when the moving one stays silent.
            if rival.static and self._links[child].lag(stamp_ns) > _ABANDONED_NS:
                self._put(rival)
        poses = []
        for chain in self._chains(target, source):
            pose = np.eye(4)
            for link in chain:
                pose = link.at(stamp_ns) @ pose
            poses.append(pose)
        return np.asarray(inverted(poses[0]) @ poses[1])

    def lag(self, target: str, source: str, stamp_ns: int) -> float:
        """How far TF between two frames is behind a stamp (ns); infinite if they are not joined."""
        links = self.moving(target, source)
        return math.inf if links is None else max((link.lag(stamp_ns) for link in links), default=0)

    def moving(self, target: str, source: str) -> list[Link] | None:
        """The links between two frames that are not static; None if the frames are not joined."""
        try:
            up, down = self._chains(target, source)
        except GlassError:
            return None
        return [link for link in up + down if not link.static]

    def rewind(self) -> None:
        """Takes it as certain that the clock has jumped back."""
        for link in self._links.values():
            link.rewind()

    def frames(self) -> Iterable[str]:
        return sorted({*self._links, *(link.parent for link in self._links.values())})

    def ancestors(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        names = [frame]
        while (link := self._links.get(names[-1])) and link.parent not in names:
            names.append(link.parent)
        return names

    def _add(self, parent: str, child: str, static: bool, sample: Sample) -> None:
        link, rival = self._links.get(child), self._rivals.pop(child, None)
        if link and (link.parent, link.static) == (parent, static):
            link.add(sample)
            self._links.move_to_end(child)
        elif rival and (rival.parent, rival.static) == (parent, static):
            rival.add(sample)
            self._put(rival)
        elif link is None or (link.static and static):
            self._put(Link(parent, child, static, sample))
        else:
            self._rivals[child] = Link(parent, child, static, sample)

    def _put(self, link: Link) -> None:
        self._forget(link.child)
        self._links[link.child] = link
        self.shape += 1
        if len(self._links) > _MAX_FRAMES:  # trackers invent frames without end
            moving = (name for name, other in self._links.items() if not other.static)
            self._forget(next(moving, link.child))

    def _forget(self, child: str) -> None:
        self._links.pop(child, None)
        self._rivals.pop(child, None)
        self._asked.discard(child)

    def _chains(self, target: str, source: str) -> tuple[list[Link], list[Link]]:
        """The links from each frame up to their nearest common ancestor."""
        above_target, above_source = self.ancestors(target), self.ancestors(source)
        for common in filter(above_source.__contains__, above_target):
            up, down = (names[: names.index(common)] for names in (above_target, above_source))
            self._asked.update(up, down)
            return [self._links[name] for name in up], [self._links[name] for name in down]
        raise GlassError(
            f"TF does not join {target!r} and {source!r}; publish it, or correct the frame names"
        )

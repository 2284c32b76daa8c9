"""Pairing each image with the depth, calibration, scan and transforms of its moment."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from glass_perception.arrays import Floats
from glass_perception.errors import GlassError
from glass_perception.sensors.capture import Capture
from glass_perception.sensors.clock import ImageClock
from glass_perception.sensors.headers import SECOND, frame_name, frame_of
from glass_perception.sensors.links import Link
from glass_perception.sensors.robot_frames import RobotFrames, find_frames
from glass_perception.sensors.streams import Arrival, Calibrations, Stream
from glass_perception.sensors.topics import Role
from glass_perception.sensors.transforms import TransformTree, inverted
from glass_perception.settings.inputs import InputSettings

_SAME_MOMENT_NS = SECOND // 200  # no later depth frame can be a better match than this
_SCAN_SKEW_NS = SECOND // 4  # scanners turn at 5 Hz or more
_DEPTH_PERIOD_NS = SECOND // 4  # of the slowest depth that is worth an older image
_CLOSE_NS = SECOND // 20  # depth that is further off is worth an older image too
_STILL = 0.002  # metres and radians; aligned depth that moved less is not worth moving back


class FrameAssembler:
    """Is fed messages and gives captures. Not thread-safe, but a capture shares nothing with it.

    `now_ns` is when a message arrived, on any clock that only runs forward. An image waits up to
    `max_wait` for its parts. A part that let one image down is not waited for again until it
    shows signs of life, so a dead topic adds no latency.
    """

    def __init__(
        self,
        settings: InputSettings,
        topics: Mapping[Role, str],
        on_drop: Callable[[int, str], None] = lambda arrived_ns, reason: None,
    ) -> None:
        self.settings = settings
        self.topics: Mapping[Role, str] = {}
        self.dropped = 0  # images that were passed over for newer ones, or had a wrong stamp
        self.odom_frame = self.base_frame = ""  # those of the last capture; empty if it had none
        self._on_drop = on_drop
        self._infos = {role: Calibrations() for role in (Role.CAMERA_INFO, Role.DEPTH_INFO)}
        self._streams = {role: self._infos.get(role, Stream()) for role in Role}
        self._images = self._streams[Role.IMAGE]
        self._tree = TransformTree()
        self._clock = ImageClock(self._queue, self._drop)
        self._found: tuple[tuple[str, int], RobotFrames] | None = None
        self._camera = ""  # the frame of the last image that was queued
        self._queued_ns = -math.inf
        self._given_up: set[str] = set()
        self._taken: Arrival | None = None
        self._patience_ns, self._skew_ns = settings.max_wait * SECOND, settings.max_skew * SECOND
        self.follow(topics)

    def follow(self, topics: Mapping[Role, str]) -> None:
        """Changes topics, forgetting what came on those that are left."""
        for role, stream in self._streams.items():
            if topics.get(role) != self.topics.get(role):
                stream.clear()
                self._given_up.discard(role.value)
        self.topics = dict(topics)

    def add(self, role: Role, message: Any, now_ns: int) -> None:
        """TF may be given as its bytes, which is much cheaper."""
        if role in (Role.TF, Role.TF_STATIC):
            self._tree.add(message, static=role is Role.TF_STATIC)
        elif role is Role.IMAGE:
            self._clock.add(Arrival.of(message, now_ns), self._odometry(self._camera))
        else:
            self._streams[role].add(Arrival.of(message, now_ns))
        if self._clock.holding:
            self._clock.review(self._odometry(self._camera))

    def ready(self, now_ns: float = math.inf) -> Iterator[Capture]:
        """Every image that has nothing left to wait for, in order; with no time given, all."""
        if now_ns == math.inf:
            self._clock.review(self._odometry(self._camera), final=True)
        while self._images and (self._images.full or not self._waits(self._images[0], now_ns)):
            yield self._capture(self._images.popleft())

    def newest(self, now_ns: int) -> Capture | None:
        """The newest image that has nothing left to wait for. Older ones are dropped."""
        images = self._images
        if overdue := [entry for entry in images if now_ns - entry.arrived_ns >= self._patience_ns]:
            self._given_up |= self._lacking(overdue[-1])  # so that a fresher image can go instead
        free: list[int] = []
        for index in reversed(range(len(images))):
            image = images[index]
            if free and images[free[0]].arrived_ns - image.arrived_ns > _DEPTH_PERIOD_NS:
                break
            if not self._waits(image, now_ns) or (index == 0 and images.full):
                free.append(index)
        if not free:
            return None
        # Where depth is slower than colour, a slightly older image that has it is worth more.
        best = min(free, key=lambda index: self._depth_skew(images[index]))
        for _ in range(best):
            self._drop(images.popleft(), "a newer image came")
        return self._capture(images.popleft())

    def _queue(self, image: Arrival) -> None:
        if image.stamp_ns < self._queued_ns:
            self._tree.rewind()
        self._queued_ns, self._camera = image.stamp_ns, self._camera_frame(image)
        while self._images.full:
            self._drop(self._images.popleft(), "too many images were waiting")
        self._images.append(image)
        if self._taken and self._given_up:  # what it lacked may have come since
            self._given_up &= self._lacking(self._taken)

    def _drop(self, image: Arrival, reason: str) -> None:
        self.dropped += 1
        self._on_drop(image.arrived_ns, reason)

    def _frames(self, camera: str) -> RobotFrames:
        key = camera, self._tree.shape
        if self._found is None or self._found[0] != key:
            self._found = key, find_frames(self._tree, camera, self.settings)
        return self._found[1]

    def _odometry(self, camera: str) -> list[Link]:
        odom = self._frames(camera).odom.name
        return (self._tree.moving(odom, camera) or []) if odom else []

    def _waits(self, image: Arrival, now_ns: float) -> bool:
        return now_ns - image.arrived_ns < self._patience_ns and any(
            lag > 0 and (lag < self._patience_ns or part not in self._given_up)
            for part, lag in self._lags(image).items()
        )

    def _lacking(self, image: Arrival) -> set[str]:
        return {part for part, lag in self._lags(image).items() if lag > self._skew_ns}

    def _lags(self, image: Arrival) -> dict[str, float]:
        """How far each part is behind what the image needs (ns)."""
        stamp_ns, camera = image.stamp_ns, self._camera_frame(image)
        slacks = {
            Role.CAMERA_INFO: math.inf,  # it may be latched, so any will do
            Role.DEPTH_INFO: math.inf,
            Role.DEPTH: _SAME_MOMENT_NS,
            Role.SCAN: _SCAN_SKEW_NS,
        }
        lags = {
            role.value: self._streams[role].lag(stamp_ns) - slack
            if self._streams[role]
            else math.inf
            for role, slack in slacks.items()
            if role in self.topics
        }
        odom, base = self._frames(camera)
        # Depth that was taken later is moved back by the odometry up to its own stamp.
        depth = self._depth_of(image)
        until_ns = max(stamp_ns, depth.stamp_ns - _SAME_MOMENT_NS) if depth else stamp_ns
        for part, choice, needed_ns in (("odom", odom, until_ns), ("base", base, stamp_ns)):
            if choice.problem:
                lags[part] = math.inf
            elif choice.name:
                lags[part] = self._tree.lag(choice.name, camera, needed_ns)
        depths = self._streams[Role.DEPTH]
        if depths and (frame := self._other_frame(depth or depths[-1], image)):
            lags["depth frame"] = self._tree.lag(frame, camera, stamp_ns)
        return lags

    def _capture(self, image: Arrival) -> Capture:
        stamp_ns, camera = image.stamp_ns, self._camera_frame(image)
        back_ns = self._taken.stamp_ns - stamp_ns if self._taken else 0
        self._taken, self._given_up = image, self._lacking(image)
        messages = {Role.IMAGE: image.message}
        capture = Capture(self.settings, self.topics, stamp_ns, camera, image.arrived_ns, messages)
        capture.infos[Role.CAMERA_INFO] = self._infos[Role.CAMERA_INFO].candidates(image)
        self._add_poses(capture)
        if not camera:
            capture.notices["camera_frame"] = "The image has no frame id: set camera_frame"
        if Role.DEPTH in self.topics:
            with capture.optional("depth"):
                self._add_depth(capture, image)
        if Role.SCAN in self.topics:
            with capture.optional("scan"):
                self._add_scan(capture)
        if back_ns > 0:
            capture.notices["clock"] = (
                f"The camera's clock jumped back by {back_ns / SECOND:.1f} s, so remembered panes "
                "are forgotten; unless a bag looped, check the time synchronisation"
            )
        return capture

    def _add_poses(self, capture: Capture) -> None:
        camera, stamp_ns = capture.frame_id, capture.stamp_ns
        odom, base = self._frames(camera)
        self.odom_frame, self.base_frame = odom.name, base.name
        capture.odom_frame = odom.name
        with capture.optional("odom"):
            if odom.required():
                capture.odom_from_camera = self._tree.lookup(odom.name, camera, stamp_ns)
        with capture.optional("base"):
            if base.required():
                capture.base_from_camera = self._tree.lookup(base.name, camera, stamp_ns)
        if base.advice:
            capture.notices["base_frame"] = base.advice

    def _add_depth(self, capture: Capture, image: Arrival) -> None:
        depth = self._depth_of(image)
        if depth is None:
            raise self._unmatched(Role.DEPTH, image.stamp_ns, "max_wait or max_skew")
        if frame := self._other_frame(depth, image):
            try:
                capture.camera_from_depth = self._camera_from(frame, depth.stamp_ns, capture)
            except GlassError as error:
                raise GlassError(f"{error}; if it is already aligned, set depth_aligned") from error
        elif abs(depth.stamp_ns - image.stamp_ns) > _SAME_MOMENT_NS:
            motion = self._camera_from(capture.frame_id, depth.stamp_ns, capture)
            capture.depth_motion = motion if abs(motion - np.eye(4)).max() > _STILL else None
        capture.messages[Role.DEPTH] = depth.message
        # One that names another frame is another camera's.
        capture.infos[Role.DEPTH_INFO] = [
            info
            for info in self._infos[Role.DEPTH_INFO].candidates(depth)
            if frame_of(info, depth.message) == frame_of(depth.message, info)
        ]

    def _add_scan(self, capture: Capture) -> None:
        scan = self._streams[Role.SCAN].nearest(capture.stamp_ns)
        if scan is None or abs(scan.stamp_ns - capture.stamp_ns) > _SCAN_SKEW_NS:
            raise self._unmatched(Role.SCAN, capture.stamp_ns, "max_wait")
        capture.camera_from_scan = self._camera_from(frame_of(scan.message), scan.stamp_ns, capture)
        capture.messages[Role.SCAN] = scan.message

    def _camera_from(self, frame: str, stamp_ns: int, capture: Capture) -> Floats:
        """From a sensor at its stamp to the camera at the image's, as the robot moves."""
        span = sorted((stamp_ns, capture.stamp_ns))
        reset = any(link.leaps(*span) for link in self._odometry(capture.frame_id))
        if capture.odom_from_camera is not None and not reset:
            with suppress(GlassError):  # odometry may not reach the sensor's stamp
                odom_from_sensor = self._tree.lookup(capture.odom_frame, frame, stamp_ns)
                return np.asarray(inverted(capture.odom_from_camera) @ odom_from_sensor)
        return self._tree.lookup(capture.frame_id, frame, capture.stamp_ns)

    def _depth_of(self, image: Arrival) -> Arrival | None:
        depth = self._streams[Role.DEPTH].nearest(image.stamp_ns)
        close = depth and abs(depth.stamp_ns - image.stamp_ns) <= self._skew_ns
        return depth if close else None

    def _depth_skew(self, image: Arrival) -> float:
        depth = self._depth_of(image)
        return max(abs(depth.stamp_ns - image.stamp_ns), _CLOSE_NS) if depth else math.inf

    def _header_frame(self, arrival: Arrival, info_role: Role) -> str:
        infos = self._streams[info_role]
        return frame_of(arrival.message, infos[-1].message if infos else None)

    def _camera_frame(self, image: Arrival) -> str:
        return frame_name(self.settings.camera_frame) or self._header_frame(image, Role.CAMERA_INFO)

    def _other_frame(self, depth: Arrival, image: Arrival) -> str:
        """The depth's frame if it is not the colour camera's; else empty."""
        if self.settings.depth_aligned:
            return ""
        frame, camera = self._header_frame(depth, Role.DEPTH_INFO), self._camera_frame(image)
        return "" if frame in (camera, self._header_frame(image, Role.CAMERA_INFO)) else frame

    def _unmatched(self, role: Role, stamp_ns: int, limits: str) -> GlassError:
        topic, nearest = self.topics[role], self._streams[role].nearest(stamp_ns)
        if nearest is None:
            return GlassError(f"nothing came on {topic}; start it, or set {role.value} to none")
        return GlassError(
            f"the nearest stamp on {topic} is {abs(nearest.stamp_ns - stamp_ns) / SECOND:.2f} s "
            f"from the image's; check that it runs on the camera's clock, or raise {limits}"
        )

"""The transforms in a TFMessage, whether it is an object or still its bytes."""

import math
import struct
from collections.abc import Container, Iterator
from typing import Any, TypeAlias

from glass_perception.sensors.headers import SECOND, frame_name, frame_of, stamp_of

Pose: TypeAlias = tuple[float, ...]  # x, y, z and a quaternion
Entry: TypeAlias = tuple[str, str, int, Pose]  # parent, child, stamp

_SKIM_NS = SECOND // 20
_MOST_LAYOUTS = 64
_BYTE_ORDERS = {b"\0\0": ">", b"\0\1": "<"}
_PREAMBLE = 4  # bytes that name CDR's byte order; fields are aligned from their end


class TransformReader:
    """rclpy makes six objects of every transform, and a robot can send 60,000 a second."""

    def __init__(self) -> None:
        self._layouts: dict[int, _Layout] = {}  # by the message's length

    def read(self, message: Any, urgent: Container[str]) -> Iterator[Entry]:
        """Bytes give children that are not urgent at 20 Hz at most, and nothing if damaged."""
        if not isinstance(message, bytes):
            return map(_entry_of, message.transforms)
        layout = self._layouts.get(len(message))
        if layout is None or not layout.fits(message):
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts.clear()
            try:
                layout = self._layouts[len(message)] = _Layout(message)
            except (KeyError, struct.error):
                return iter(())
        return layout.read(message, urgent)


def _entry_of(stamped: Any) -> Entry:
    shift, turn = stamped.transform.translation, stamped.transform.rotation
    pose = (shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w)
    return frame_of(stamped), frame_name(stamped.child_frame_id), stamp_of(stamped), pose


class _Layout:
    """Where the numbers are in all messages that name the same frames."""

    def __init__(self, data: bytes) -> None:
        order = _BYTE_ORDERS[data[:2]]
        length, self._stamp, self._pose = (struct.Struct(order + f) for f in ("I", "iI", "7d"))
        self._places: list[tuple[str, str, int, int]] = []  # parent, child, stamp and pose
        self._whole_ns = -math.inf  # when a message was last read in full
        at = end = _PREAMBLE + length.size
        fixed = f"{end}s"  # a format that picks all but the numbers and the padding
        for _ in range(length.unpack_from(data, _PREAMBLE)[0]):
            stamp_at, at, names = at, at + self._stamp.size, []
            for alignment in (length.size, 8):  # of what follows the parent, and the child
                size = length.size + length.unpack_from(data, at)[0]
                fixed += f"{at - end}x{size}s"
                end = at + size
                name = data[at + length.size : end].rstrip(b"\0").decode(errors="replace")
                names.append(frame_name(name))
                at = end + (_PREAMBLE - end) % alignment
            self._places.append((names[0], names[1], stamp_at, at))
            at += self._pose.size
        self._fixed_in = struct.Struct(f"{fixed}{at - end}x").unpack_from
        self._fixed = self._fixed_in(data)

    def fits(self, data: bytes) -> bool:
        return self._fixed_in(data) == self._fixed

    def read(self, data: bytes, urgent: Container[str]) -> Iterator[Entry]:
        places = self._places
        stamp_ns = self._stamp_in(data, places[0][2]) if places else 0
        if 0 < stamp_ns - self._whole_ns < _SKIM_NS:
            places = [place for place in places if place[1] in urgent]
        else:
            self._whole_ns = stamp_ns
        for parent, child, stamp_at, pose_at in places:
            pose = self._pose.unpack_from(data, pose_at)
            yield parent, child, self._stamp_in(data, stamp_at), pose

    def _stamp_in(self, data: bytes, at: int) -> int:
        seconds, nanoseconds = self._stamp.unpack_from(data, at)
        return int(seconds * SECOND + nanoseconds)

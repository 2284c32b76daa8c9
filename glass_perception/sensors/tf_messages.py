"""The transforms in a TFMessage, whether it is an object or still its bytes."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from struct import Struct
from struct import error as StructError
from typing import Any, TypeAlias

from glass_perception.sensors.headers import SECOND, frame_name, frame_of, stamp_of

Pose: TypeAlias = tuple[float, ...]  # x, y, z and a quaternion
Entry: TypeAlias = tuple[str, str, int, Pose]  # parent, child, stamp
Wanted: TypeAlias = Callable[[str, int], bool]  # of a child and a stamp

_PREAMBLE = 4  # bytes that name the encoding; fields are aligned from their end
# By the preamble's first two bytes: a length, a stamp with a length, and a pose.
_LAYOUTS = {
    encoding: tuple(Struct(order + fields).unpack_from for fields in ("I", "iII", "7d"))
    for encoding, order in ((b"\0\0", ">"), (b"\0\1", "<"))
}
_POSE_SIZE = 7 * 8


def transforms_in(message: Any, wanted: Wanted) -> Iterator[Entry]:
    """Bytes are CDR, as a raw subscription gives them. Damaged ones end where the damage starts."""
    if isinstance(message, bytes):
        return _in_bytes(message, wanted)
    return _in_object(message, wanted)


def _in_object(message: Any, wanted: Wanted) -> Iterator[Entry]:
    for entry in message.transforms:
        child, stamp_ns = frame_name(entry.child_frame_id), stamp_of(entry)
        if wanted(child, stamp_ns):
            shift, turn = entry.transform.translation, entry.transform.rotation
            pose = (shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w)
            yield frame_of(entry), child, stamp_ns, pose


def _in_bytes(data: bytes, wanted: Wanted) -> Iterator[Entry]:
    # rclpy makes six objects of every transform, and a robot sends tens of thousands a second.
    if data[:2] not in _LAYOUTS:
        return
    length_at, header_at, pose_at = _LAYOUTS[data[:2]]
    body, at = data[_PREAMBLE:], 4
    try:
        for _ in range(length_at(body)[0]):
            seconds, nanoseconds, length = header_at(body, at)
            parent_at = at + 12
            at = (parent_at + length + 3) & -4
            end = at + 4 + length_at(body, at)[0]
            child, stamp_ns = _name(body[at + 4 : end]), seconds * SECOND + nanoseconds
            at = (end + 7) & -8
            if wanted(child, stamp_ns):
                parent = _name(body[parent_at : parent_at + length])
                yield parent, child, stamp_ns, pose_at(body, at)
            at += _POSE_SIZE
    except StructError:
        return


@lru_cache(maxsize=1024)
def _name(stored: bytes) -> str:
    return frame_name(stored.rstrip(b"\0").decode(errors="replace"))

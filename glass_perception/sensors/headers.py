"""Reading a message's header and bytes, whichever library made the message."""

from typing import Any

import numpy as np

from glass_perception.arrays import Pixels

SECOND = 1_000_000_000
CLOCK_JUMP_NS = SECOND // 2  # a message that is older by less than this was only delivered late


def stamp_of(message: Any) -> int:
    """The capture time in nanoseconds."""
    return int(message.header.stamp.sec) * SECOND + int(message.header.stamp.nanosec)


def frame_name(frame_id: str) -> str:
    """A frame id without the leading slash of ROS 1, which tf2 refuses."""
    return frame_id.strip().lstrip("/")


def frame_of(*messages: Any) -> str:
    """The first frame id among the messages that is not empty."""
    names = (frame_name(message.header.frame_id) for message in messages if message is not None)
    return next(filter(None, names), "")


def bytes_of(message: Any) -> Pixels:
    """A view of the message's data."""
    return np.frombuffer(message.data, np.uint8)

"""Plays the demo's simulated drive as a live robot, over and over."""

import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from typing import Any

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from glass_perception.arrays import Floats
from glass_perception.frame import Frame
from glass_perception.messages.sensors import SIMULATED_TOPICS, robot_messages
from glass_perception.ros.factory import make, message_class
from glass_perception.sensors.topics import TYPES, Role
from glass_perception.simulation.drive import drive
from glass_perception.simulation.scenes import DEMO_RATE, DEMO_SIZE, demo_scene

_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def create_publisher(node: Any, role: Role) -> Any:
    quality = _LATCHED if role is Role.TF_STATIC else 10
    return node.create_publisher(message_class(TYPES[role][0]), SIMULATED_TOPICS[role], quality)


def play(node: Any) -> None:
    publishers = {role: create_publisher(node, role) for role in SIMULATED_TOPICS}
    while not publishers[Role.IMAGE].get_subscription_count():  # the model is still loading
        time.sleep(1 / DEMO_RATE)

    due = time.monotonic()
    for frame, scan in _there_and_back():
        due = max(due + 1 / DEMO_RATE, time.monotonic())
        time.sleep(max(due - time.monotonic(), 0))
        live = replace(frame, stamp_ns=node.get_clock().now().nanoseconds)
        for role, message in robot_messages(make, live, scan).items():
            publishers[role].publish(message)


def _there_and_back() -> Iterator[tuple[Frame, Floats]]:
    """Drives up to the door and backs away. The frames are rendered once, on the way there."""
    shown = []
    for moment in drive(demo_scene(), size=DEMO_SIZE, rate=DEMO_RATE, colour=True):
        shown.append((moment.frame, moment.scan))
        yield shown[-1]
    yield from cycle(shown[::-1] + shown)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's background job ignores it
    with suppress(KeyboardInterrupt):
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        play(rclpy.create_node("simulated_robot"))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # launch repeats the terminal's Ctrl-C

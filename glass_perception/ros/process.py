"""Running the node as a process."""

import faulthandler
import gc
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import NoReturn

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from glass_perception.errors import GlassError
from glass_perception.pipeline import Segmenter
from glass_perception.ros.node import GlassNode
from glass_perception.ros.parameters import check_addressed

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_LEAVING_TIME = 4.0  # seconds; launch escalates after 5


def run(segmenter: Segmenter | None = None) -> NoReturn:
    """Spins the node until it is interrupted, and ends the process."""
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)
    # A Fast DDS discovery server shows the graph only to super clients. Without one this is unused.
    os.environ["ROS_SUPER_CLIENT"] = "TRUE"
    try:
        # rclpy's own handler would shut ROS down under a frame that is being published.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        _leave(_refuse(f"ROS cannot read its arguments or parameter file: {error}"))
    node = None
    try:
        node = GlassNode(segmenter)
        status = _spin(node)
    except GlassError as error:
        status = _refuse(str(error))
    _leave(status, node)


def _leave(status: int, node: GlassNode | None = None) -> NoReturn:
    """The middleware's teardown can hang, and launch would not respawn a node that never ends."""
    faulthandler.dump_traceback_later(_LEAVING_TIME, exit=True)
    if node:
        node.destroy_node()
        node.__dict__.clear()  # torch 2.3 keeps the frames that imported it, and so this object
    rclpy.try_shutdown()
    gc.collect()  # frees the node, which tells its peers and gives back its shared memory
    sys.stdout.flush()
    os._exit(status)  # the libraries' exit handlers would run after the time limit is lifted


def _spin(node: GlassNode) -> int:
    check_addressed(node.get_fully_qualified_name(), sys.argv)
    with suppress(KeyboardInterrupt):
        if node.settings.autostart:
            node.trigger_configure()
            node.trigger_activate()
            if node.failure:
                return 1
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        # The interrupt is lost if it lands in a destructor, but its handler has then stood down.
        while rclpy.ok() and signal.getsignal(signal.SIGTERM) is _interrupt:
            try:
                executor.spin_once()
            except RuntimeError as error:  # rclpy's answer to, say, activating an active node
                node.get_logger().error(str(error), throttle_duration_sec=1.0)
    node.stop()
    return 0


def _refuse(reason: str) -> int:
    rclpy.logging.get_logger("glass").error(f"Cannot start: {reason}")
    return 1


def _interrupt(number: int, frame: FrameType | None) -> None:
    # Under launch, Ctrl-C can come twice: from the terminal and from launch itself.
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt

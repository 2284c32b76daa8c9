"""Nav2's own programs with the shipped parameters, and a simulated robot that feeds them."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
import yaml
from support.doorway import View
from support.reference import ROOT
from support.robot import LATCHED, running_robot, until
from support.sensor_messages import pose

services = pytest.importorskip("nav2_msgs.srv", reason="Nav2 is not installed or not sourced")

from ament_index_python import get_package_prefix  # noqa: E402
from geometry_msgs.msg import Twist  # noqa: E402
from lifecycle_msgs.msg import Transition  # noqa: E402
from lifecycle_msgs.srv import ChangeState  # noqa: E402
from nav_msgs.msg import OccupancyGrid  # noqa: E402
from rosgraph_msgs.msg import Clock  # noqa: E402

from glass_perception.sensors.headers import stamp_of  # noqa: E402
from glass_perception.simulation.rig import SCAN_ANGLES, SCAN_HEIGHT  # noqa: E402

CONFIG = ROOT / "config" / "nav2"
NODE = """
from glass_perception.ros.process import run
from support.doorway import KnownMask
run(KnownMask())
"""


@contextmanager
def running_stack(folder):
    # The robot leaves first, while the processes whose shared memory it uses are still alive.
    with ExitStack() as exits, running_robot() as robot:
        yield Stack(robot, Path(folder), exits)


class Stack:
    """Simulated time moves only when a test says so, which a busy machine cannot upset."""

    def __init__(self, robot, folder, exits):
        self.robot, self.folder, self._exits = robot, folder, exits
        self.frame_from_world = {}
        self._seconds, self._transforms, self._processes = 0.0, [], {}
        robot.mount("laser", pose(z=SCAN_HEIGHT))
        # As a laser scanner would map it: without the glass.
        floor = OccupancyGrid(data=[0] * 240 * 160)
        floor.header.frame_id = "map"
        floor.info.width, floor.info.height, floor.info.resolution = 240, 160, 0.05
        floor.info.origin.position.x, floor.info.origin.position.y = -7.0, -4.0
        robot.publish("/map", floor, LATCHED)

    def start(self, name, command, files=(), **parameters):
        """Runs a node, whose output goes to a file in the folder."""
        namespace, _, node = name.rpartition("/")
        words = ["--ros-args", "-r", f"__ns:={namespace or '/'}", "-r", f"__node:={node}"]
        for file in files:
            words += ["--params-file", file]
        for key, value in {"use_sim_time": True, **parameters}.items():
            words += ["-p", f"{key}:={value}"]
        paths = [str(ROOT), str(ROOT / "test"), *sys.path]
        with self.log(name).open("w") as log:
            process = subprocess.Popen(
                [*command, *words],
                stdout=log,
                stderr=log,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            )
        self._processes[name] = process
        self._exits.callback(process.wait)
        self._exits.callback(process.kill)

    def kill(self, name):
        self._processes.pop(name).kill()

    def log(self, name):
        return self.folder / f"{name.strip('/').replace('/', '.')}.log"

    def start_nav2(self, name, package, program, files, **parameters):
        path = Path(get_package_prefix(package), "lib", package, program)
        self.start(name, [path], files, **parameters)
        client = self.robot.node.create_client(ChangeState, f"{name}/change_state")
        self._connect(client)
        for step in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
            reply = client.call_async(ChangeState.Request(transition=Transition(id=step)))
            self.wait(reply.done)
            assert reply.result().success, self.log(name).read_text()

    def _connect(self, client):
        """Asks for a transition that does not exist until the refusal arrives.

        A server drops its reply to a client that it has not discovered yet.
        """
        replies = []

        def answered():
            if client.service_is_ready():
                request = ChangeState.Request(transition=Transition(label="none"))
                replies.append(client.call_async(request))
            return any(reply.done() for reply in replies)

        self.wait(answered)

    def move(self, moment, lost=0.0):
        """Sets the clock, and publishes odometry, the scan and localisation.

        Localisation wanders by 5 cm, and is off to the left by `lost` metres more.
        """
        error = pose(0.05 * np.sin(moment.time), 0.05 * np.cos(0.7 * moment.time) + lost)
        odom_from_world = moment.odom_from_base @ np.linalg.inv(moment.world_from_base)
        self.frame_from_world = {"map": error, "odom": odom_from_world}
        self._transforms = [
            ("map", "odom", error @ np.linalg.inv(odom_from_world)),
            ("odom", "base_link", moment.odom_from_base),
        ]
        self._seconds = moment.frame.stamp_ns / 1e9
        self._tick()
        driver = self.robot.driver.at(moment.frame.stamp_ns / 1e9, "laser")
        step = float(SCAN_ANGLES[1] - SCAN_ANGLES[0])
        self.robot.publish("/scan", driver.scan(moment.scan, float(SCAN_ANGLES[0]), step))

    def wait(self, condition):
        """Holds the moment. The clock creeps, because a costmap publishes only if it has moved."""

        def met():
            for name, process in self._processes.items():
                assert process.poll() is None, self.log(name).read_text()
            self._tick()
            return condition()

        return until(met, pause=0.05)

    def _tick(self):
        for parent, child, matrix in self._transforms:
            self.robot.publish("/tf", self.robot.driver.at(self._seconds, parent).tf(child, matrix))
        self.robot.publish("/clock", Clock(clock=self.robot.driver.header.stamp))
        self._seconds += 1e-5


class Camera:
    """A camera and its glass node, which reads the true mask from the image's blue channel."""

    def __init__(self, stack, mount, namespace=""):
        self._robot, self._namespace = stack.robot, namespace
        self._frame = f"{namespace}/optical".lstrip("/")
        self._robot.mount(self._frame, mount)
        self._robot.listen("obstacles", node=f"{namespace}/glass")
        stack.start(
            f"{namespace}/glass",
            [sys.executable, "-c", NODE],
            image=f"{namespace}/camera/color/image_raw",
            depth=f"{namespace}/camera/depth/image_raw",
        )

    def show(self, moment):
        """Returns once the node has answered. The frame is sent again until the node listens."""
        frame = moment.frame
        image = np.minimum(frame.image, 240)
        image[moment.mask, 2] = 255
        view = View(image, frame.depth, frame.camera)
        heard, resend = self._robot.heard[f"{self._namespace}/glass/obstacles"], 0.0

        def answered():
            nonlocal resend
            if time.monotonic() > resend:
                resend = time.monotonic() + 2
                seconds = frame.stamp_ns / 1e9
                self._robot.send(view, None, f"{self._namespace}/camera", self._frame, seconds)
            return heard and stamp_of(heard[-1]) == frame.stamp_ns

        until(answered)


class Costmap:
    """nav2_costmap_2d with shipped parameters, except that it publishes after every update.

    Run outside a planner or controller, it calls itself "costmap" and must be told the map's topic.
    """

    def __init__(self, stack, name, files):
        self._stack = stack
        self._grids, self._log = [], stack.log(f"/{name}/{name}")
        shipped = yaml.safe_load(files[0].read_text())[name][name]["ros__parameters"]
        self.period = 1 / shipped["update_frequency"]
        stack.robot.node.create_subscription(
            OccupancyGrid, f"/{name}/costmap", self._grids.append, LATCHED
        )
        # Made now, so that the costmap has discovered it long before it must reply.
        self._wiping = stack.robot.node.create_client(
            services.ClearEntireCostmap, f"/{name}/clear_entirely_costmap"
        )
        program = "nav2_costmap_2d"
        stack.start_nav2(
            f"/{name}/{name}", program, program, files, publish_frequency=1e6, map_topic="/map"
        )

    def wipe(self):
        until(self._wiping.service_is_ready)
        until(self._wiping.call_async(services.ClearEntireCostmap.Request()).done)

    def look(self):
        """Waits for two updates, since the first may have begun already.

        Returns the centres of the lethal cells in the world, and whether the costmap is current.
        Nav2 publishes no such flag, but warns at each update at which a source has timed out.
        """
        self._grids.clear()
        self._stack.wait(lambda: self._grids)
        logged = self._log.stat().st_size
        self._stack.wait(lambda: len(self._grids) > 1)
        current = b"has not been updated" not in self._log.read_bytes()[logged:]
        grid, info = self._grids[1], self._grids[1].info
        rows, columns = np.nonzero(np.reshape(grid.data, (info.height, info.width)) == 100)
        origin = [info.origin.position.x, info.origin.position.y]
        cells = (np.column_stack([columns, rows]) + 0.5) * info.resolution + origin
        placed = self._stack.frame_from_world[grid.header.frame_id]
        return (cells - placed[:2, 3]) @ placed[:2, :2], current


class Monitor:
    """The collision monitor. Its scan is off, so that a door's frame cannot be what stops it."""

    def __init__(self, stack, files):
        self._stack, self._commands = stack, []
        node = stack.robot.node
        self._asking = node.create_publisher(Twist, "/cmd_vel_smoothed", 1)
        node.create_subscription(Twist, "/cmd_vel", self._commands.append, 1)
        off = {"scan.enabled": False}
        stack.start_nav2(
            "/collision_monitor", "nav2_collision_monitor", "collision_monitor", files, **off
        )
        stack.wait(self._asking.get_subscription_count)

    def allowed(self, speed):
        """The forward speed that gets through."""
        command = Twist()
        command.linear.x = speed
        self._asking.publish(command)
        self._stack.wait(lambda: self._commands)
        return self._commands.pop().linear.x

"""Real doors in poor images, through `ros2 launch` with no arguments on a robot's whole graph."""

import os
import signal
import subprocess
import time
from functools import partial
from itertools import product

import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage
from std_srvs.srv import Trigger
from support.doorway import SPOILED, RealDoor, level_mount, real_view
from support.robot import LATCHED, figures, running_robot
from support.sensor_messages import points_of, pose
from support.workspace import DETECT, launch_command

from glass_perception.sensors.headers import stamp_of

CAMERA = "/robot1/camera"
OBSTACLES = "/glass/obstacles"
POOR = ["dim", "smeared", "dim and smeared"]


@pytest.fixture(scope="module")
def robot(tmp_path_factory, data):
    command = [*launch_command(tmp_path_factory.getbasetemp()), *DETECT]
    with running_robot() as robot, subprocess.Popen(command, start_new_session=True) as launched:
        try:
            for image, transport in product(
                ("color", "depth"), ("compressed", "compressedDepth", "zstd")
            ):
                topic = f"{CAMERA}/{image}/image_raw/{transport}"
                robot.node.create_publisher(CompressedImage, topic, 10)
            robot.listen("obstacles")
            yield robot
        finally:
            os.killpg(launched.pid, signal.SIGINT)


def facing(robot, view):
    """Stands before the view with nothing remembered. Gives the function that sends an image."""
    mount = robot.driver.at(0, "r1/base_link").tf("optical", level_mount(view))
    robot.publish("/robot1/tf_static", mount, LATCHED)

    def send(image=view.image):
        seconds = time.time()
        robot.publish("/robot1/tf", robot.driver.at(seconds, "r1/odom").tf("r1/base_link", pose()))
        return robot.send(view._replace(image=image), camera=CAMERA, seconds=seconds)

    while "r1/odom" not in figures(robot.status(send=send, timeout=120)).values():
        assert robot.heard[OBSTACLES].maxlen > len(robot.heard[OBSTACLES]), "found no odometry"
    robot.answer(OBSTACLES, send)
    assert robot.call(Trigger, "/glass/clear").success
    return send


@pytest.mark.parametrize(("name", "spoiled"), [("32", "as it is"), *product(["08", "30"], POOR)])
def test_a_door_becomes_obstacles(robot, data, name, spoiled):
    door = RealDoor(data, name)
    send = facing(robot, door.view._replace(image=SPOILED[spoiled](door.view.image)))
    cloud = robot.answer(OBSTACLES, send, lambda cloud: cloud.width > 150, pause=0.2)
    assert abs(points_of(cloud) @ door.normal - door.distance).max() < 0.15


@pytest.mark.parametrize("spoiled", POOR)
@pytest.mark.parametrize("name", ["03", "04", "10", "14", "15", "18", "19", "20"])
def test_a_room_without_glass_leaves_none(robot, data, name, spoiled):
    view = real_view(data, name)
    send = facing(robot, view._replace(image=SPOILED[spoiled](view.image)))
    assert [robot.answer(OBSTACLES, send, pause=0.2).width for _ in range(4)] == [0] * 4


def test_a_black_image_stops_the_clouds_and_they_return_with_the_light(robot, data):
    view = RealDoor(data).view
    send = facing(robot, view)
    for _ in range(4):  # a frame whose TF came late shows the door before it is remembered
        robot.answer(OBSTACLES, send, lambda cloud: cloud.width > 150, pause=0.2)
    in_the_dark = partial(send, np.zeros_like(view.image))
    status = robot.status("too poor to find glass in", in_the_dark)
    silent_ns = time.time_ns()
    for _ in range(3):
        robot.status("too poor to find glass in", in_the_dark)
    assert status.level == status.ERROR and stamp_of(robot.heard[OBSTACLES][-1]) < silent_ns
    assert robot.answer(OBSTACLES, send).width > 150

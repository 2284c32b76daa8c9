"""Behind a Fast DDS discovery server, which hides the graph from its plain clients."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import pytest
from rclpy.qos import qos_profile_sensor_data
from support.doorway import KnownMask, drawn_door
from support.reference import ROOT
from support.robot import LATCHED, figures, running_node, running_robot
from support.sensor_messages import pose

DOOR = drawn_door()
NODE = """
from glass_perception.ros.process import run
from support.doorway import KnownMask
run(KnownMask())
"""


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def server():
    program = shutil.which("fast-discovery-server", path=f"{sys.prefix}/bin:{os.environ['PATH']}")
    if not program:
        pytest.skip("needs Fast DDS's fast-discovery-server")
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with running([program, "-i", "0", "-l", "127.0.0.1", "-p", str(port)]):
        yield f"127.0.0.1:{port}"


@pytest.fixture
def robot(server, monkeypatch):
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", server)
    monkeypatch.setenv("ROS_SUPER_CLIENT", "False")  # as on a TurtleBot 4 under systemd
    with running_robot() as robot:
        robot.listen("obstacles")
        yield robot


@pytest.mark.parametrize("told", ["", "camera:=orbbec", "image:=/robot1/head/color/image_raw"])
def test_the_node_finds_the_whole_robot(robot, told):
    mount = robot.driver.at(0, "base_link").tf("optical", pose(z=1, optical=True))
    robot.publish("/robot1/tf_static", mount, LATCHED)
    send = partial(robot.send, DOOR, camera="/robot1/head")
    command = [sys.executable, "-c", NODE, "--ros-args", *(["-p", told] if told else [])]
    paths = os.pathsep.join([str(ROOT), str(ROOT / "test"), *sys.path])
    with running(command, env=os.environ | {"PYTHONPATH": paths}):
        robot.answer("/glass/obstacles", send, lambda cloud: cloud.width > 0)
        topics = figures(robot.status(send=send))
        assert "/glass/mask" not in dict(robot.node.get_topic_names_and_types()), "a plain client"
    assert (topics["depth"], topics["tf"]) == ("/robot1/head/depth/image_raw", "/robot1/tf")


@pytest.mark.parametrize(
    ("told", "qos"),
    [
        ({"camera": "orbbec"}, 10),
        (
            {"image": "/camera/color/image_raw", "depth": "/camera/depth/image_raw"},
            qos_profile_sensor_data,
        ),
    ],
)
def test_a_node_that_stays_a_plain_client_hears_the_topics_that_it_is_told(robot, told, qos):
    """An XML profile can force that. The latched mount arrives only once its QoS is matched."""
    robot.qos = qos
    robot.mount()
    send = partial(robot.send, DOOR, pose())
    with running_node(KnownMask(), **told):
        assert robot.answer("/glass/obstacles", send, lambda cloud: cloud.width > 0)
        assert robot.status("OK", send)

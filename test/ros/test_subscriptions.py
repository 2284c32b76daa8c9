from contextlib import ExitStack
from functools import partial

import pytest
import rclpy
from rclpy.executors import SingleThreadedExecutor
from support.doorway import drawn_door
from support.graphs import offered_by
from support.robot import LATCHED, until
from support.sensor_messages import pose

from glass_perception.ros.factory import message_class
from glass_perception.ros.subscriptions import Subscriptions
from glass_perception.sensors.topics import Role
from glass_perception.settings.inputs import InputSettings

DOOR = drawn_door()


class Listener:
    """Subscriptions in a node that runs only while a test waits."""

    def __init__(self, node, **settings):
        self.heard = []
        self.executor = SingleThreadedExecutor(context=node.context)
        self.executor.add_node(node)
        self.subscriptions = Subscriptions(
            node, InputSettings(**settings), lambda *pair: self.heard.append(pair)
        )

    def wait(self, condition, send=lambda: None):
        def met():
            self.subscriptions.refresh()
            send()
            for _ in Role:
                self.executor.spin_once(timeout_sec=0.005)
            return condition()

        return until(met)

    def hear(self, roles, send):
        self.wait(lambda: {role for role, _ in self.heard} >= set(roles), send)
        return self.subscriptions.topics


@pytest.fixture
def listen(robot):
    def create(namespace="", remap="unused:=unused", **settings):
        options = {"namespace": namespace, "cli_args": ["--ros-args", "-r", remap]}
        node = rclpy.create_node("listener", context=robot.node.context, **options)
        nodes.callback(node.destroy_node)
        return Listener(node, **settings)

    with ExitStack() as nodes:
        yield create


def advertise(robot, offered):
    for topic, kind in offered.items():
        if kind.startswith(("sensor_msgs/", "tf2_msgs/")):
            robot.node.create_publisher(message_class(kind), topic, LATCHED)


def send_tf(robot, topic):
    robot.publish(topic, robot.driver.at(1, "odom").tf("base_link", pose()))


@pytest.mark.parametrize("namespace", ["", "robot1"])
def test_a_robot_in_a_namespace_is_heard_past_its_transports(robot, listen, namespace):
    advertise(robot, offered_by("orbbec_femto_bolt", "nav2_stack", under="/robot1"))
    robot.publish("/robot1/tf_static", robot.driver.at(0).tf("depth", pose()), LATCHED)

    def send():
        send_tf(robot, "/robot1/tf")
        robot.send(DOOR, camera="/robot1/camera")

    robot.qos = LATCHED
    topics = listen(namespace).hear([Role.IMAGE, Role.DEPTH, Role.TF, Role.TF_STATIC], send)
    assert topics[Role.IMAGE] == "/robot1/camera/color/image_raw"
    assert topics[Role.TF] == "/robot1/tf"


@pytest.mark.parametrize("remap", ["/tf:=/robot1/moves", "tf:=moves"])
def test_a_remapped_tf_is_followed(robot, listen, remap):
    listener = listen("robot1", remap, camera="oak")
    assert listener.hear([Role.TF], partial(send_tf, robot, "/robot1/moves"))[Role.TF].endswith(
        "/moves"
    )


def test_while_a_robots_tf_restarts_another_robots_is_not_taken(robot, listen):
    listener = listen("robot1", camera="oak")
    listener.hear([Role.TF], partial(send_tf, robot, "/robot1/tf"))
    robot.unplug()
    send_tf(robot, "/tf")
    until(lambda: robot.node.count_publishers("/tf") > robot.node.count_publishers("/robot1/tf"))
    listener.subscriptions.refresh()
    assert listener.subscriptions.topics[Role.TF] == "/robot1/tf"


@pytest.mark.parametrize("camera", ["auto", "orbbec"])
def test_a_second_camera_is_named_until_it_leaves(robot, listen, camera):
    listener = listen(camera=camera)
    subscriptions = listener.subscriptions
    listener.hear([Role.IMAGE], partial(robot.send, DOOR, camera="/front"))
    assert not subscriptions.warnings
    robot.send(DOOR, camera="/rear")
    warning = listener.wait(lambda: subscriptions.warnings)["image"]
    assert "Using /front/color/image_raw, but there is also /rear/color/image_raw" in warning
    assert subscriptions.topics[Role.DEPTH] == "/front/depth/image_raw"
    assert not subscriptions.problem
    robot.unplug()
    listener.wait(lambda: not subscriptions.warnings)


def test_a_named_camera_has_no_rival(robot, listen):
    robot.send(DOOR, camera="/rear")
    listener = listen(image="/front/color/image_raw")
    listener.hear([Role.IMAGE], partial(robot.send, DOOR, camera="/front"))
    assert not listener.subscriptions.warnings


def test_a_node_that_fell_behind_catches_up_in_one_round(robot, listen):
    listener = listen()
    heard, view = listener.heard, DOOR._replace(depth=None, camera=None)
    listener.hear([Role.IMAGE, Role.TF], partial(robot.send, view, pose(), seconds=1))
    for seconds in range(2, 52):
        robot.send(view, pose(), seconds=seconds)
    robot.flush()
    heard.clear()
    for _ in range(4):
        listener.executor.spin_once(timeout_sec=0.05)
    assert [image.header.stamp.sec for role, image in heard if role is Role.IMAGE][-1] == 51
    assert sum(role is Role.TF for role, _ in heard) >= 50

from functools import partial

import numpy as np
import pytest
from support.doorway import DOOR_DISTANCE, KnownMask, drawn_door
from support.sensor_messages import points_of, pose

from glass_perception.cli.main import build_parser
from glass_perception.cli.options import read_settings
from glass_perception.settings import Settings
from glass_perception.settings.inputs import InputSettings

OF_THE_NODE = {"autostart", "camera_timeout"}
TOPICS = "mask boundary confidence overlay depth points obstacles clearing panes"


def test_the_node_keeps_every_value_and_marks_a_door(released, parameters):
    from support.robot import GlassNode, running_robot, spinning  # skips where there is no ROS

    def create(context):
        arguments = ["--ros-args", "--params-file", str(released / "glass.yaml")]
        node = GlassNode(KnownMask(), context=context, cli_args=arguments)
        node.trigger_configure()
        node.trigger_activate()
        return node

    with spinning(create) as node, running_robot() as robot:
        robot.mount()
        robot.listen("obstacles")
        send = partial(robot.send, drawn_door(), pose())
        cloud = robot.answer("/glass/obstacles", send, lambda cloud: cloud.width > 0)
        assert np.median(points_of(cloud)[:, 2]) == pytest.approx(DOOR_DISTANCE, abs=0.1)
        assert {name: node.get_parameter(name).value for name in parameters} == parameters
        assert {name: getattr(node.settings, name) for name in parameters} == parameters
        published = {publisher.topic_name for publisher in node.publishers}
        assert {f"/glass/{name}" for name in TOPICS.split()} <= published
        clear = robot.call(pytest.importorskip("std_srvs.srv").Trigger, "/glass/clear")
        assert clear.success


def test_replay_keeps_every_value_given_as_an_option(parameters):
    values = {name: value for name, value in parameters.items() if name not in OF_THE_NODE}
    arguments = ["replay", "my_bag", "--out", "out"]
    for name, value in values.items():
        option = name.replace("_", "-")
        arguments.append(f"--no-{option}" if value is False else f"--{option}={value}")
    options = build_parser().parse_args(arguments)
    read = vars(read_settings(options, Settings)) | vars(read_settings(options, InputSettings))
    assert {name: read[name] for name in values} == values

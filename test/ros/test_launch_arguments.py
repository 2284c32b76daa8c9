"""What the real `ros2 launch` makes of the launch file's arguments."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import yaml
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from support.reference import ROOT
from support.robot import PATIENCE, until
from support.workspace import DETECT, launch_command

from glass_perception.settings.node import NodeSettings

RULES = dict(NodeSettings.rules())
PARENT = """
<launch>
  <arg name="robot_weight" default="20"/>
  <arg name="map" default=""/>
  <include file="$(find-pkg-share glass_perception)/launch/detect.launch.py">
    <arg name="robot_height" value="0.8"/>
    <arg name="max_rnage" value="3"/>
  </include>
  <arg name="params_file" default="nav2.yaml"/>
  <arg name="threshold" default="7"/>
  <log message="later: $(var params_file) $(var threshold)"/>
</launch>
"""


@pytest.fixture
def ros2_launch(tmp_path_factory):
    return launch_command(tmp_path_factory.getbasetemp())


@contextmanager
def launched(*command, **options):
    """The node stays inactive, so that it loads no network."""
    command = [*command, "autostart:=false"]
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGINT)


def finished(*command):
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=PATIENCE
    )


def parameters(robot, names, node="glass"):
    until(lambda: node in robot.statuses)
    reply = robot.call(GetParameters, f"/{node}/get_parameters", names=list(names))
    return dict(zip(names, map(parameter_value_to_python, reply.values), strict=True))


def unusual(rule):
    if isinstance(rule.default, str):
        return rule.choices[-1] if rule.choices else "007"  # which YAML takes for a number
    return rule.within[1] if rule.within else type(rule.default)(not rule.default)


def test_the_settings_import_without_any_library():
    command = [sys.executable, "-S", "-E", "-c", "import glass_perception.settings.node"]
    assert subprocess.run(command, cwd=ROOT).returncode == 0


def test_every_parameter_is_listed_with_its_meaning(ros2_launch):
    listed = finished(*ros2_launch, *DETECT, "--show-args").stdout
    for name, rule in RULES.items():
        assert f"'{name}':\n        {rule.doc}" in listed
        assert ", ".join(rule.choices) in listed


def test_every_parameter_arrives_in_its_type(ros2_launch, robot):
    values = {name: unusual(rule) for name, rule in RULES.items()} | {"use_sim_time": True}
    arguments = [f"{name}:={value}".removesuffix(".0") for name, value in values.items()]
    with launched(*ros2_launch, *DETECT, *arguments):
        assert parameters(robot, values) == values


def test_only_given_arguments_override_the_parameter_file(ros2_launch, robot, tmp_path):
    held = {"robot_height": 1.1, "max_range": 4.0}
    headings = "/**", "/front/glass", "/*/glass", "/amcl"
    sections = {heading: {"ros__parameters": dict(held)} for heading in headings}
    file = tmp_path / "ours.yaml"
    file.write_text(yaml.safe_dump(sections, sort_keys=False))
    arguments = "namespace:=front", f"params_file:={file}", "robot_height:=0.8"
    with launched(*ros2_launch, *DETECT, *arguments):
        assert parameters(robot, held, "front/glass") == held | {"robot_height": 0.8}


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("robot_hieght:=0.8", "unknown argument 'robot_hieght'; did you mean robot_height?"),
        ("param_file:=a.yaml", "unknown argument 'param_file'; did you mean params_file?"),
        ("robot_height:=tall", "robot_height must be of type float, not 'tall'"),
        ("use_sim_time:=maybe", "use_sim_time must be of type bool, not 'maybe'"),
    ],
)
def test_a_bad_argument_is_named_and_fails_the_launch(ros2_launch, argument, cause):
    result = finished(*ros2_launch, *DETECT, "colour:=red", argument)
    assert result.returncode != 0 and f"Cannot start: {cause}" in result.stdout
    assert "ignores the argument 'colour'" in result.stdout


def test_an_including_file_keeps_its_own_arguments(ros2_launch, robot, tmp_path):
    parent, log = tmp_path / "robot.launch.xml", tmp_path / "log"
    parent.write_text(PARENT)
    with log.open("w") as out, launched(*ros2_launch, parent, "map:=hall.yaml", stdout=out):
        assert parameters(robot, ["robot_height"]) == {"robot_height": 0.8}
    output = log.read_text()
    assert "later: nav2.yaml 7" in output and "'map'" not in output
    assert "'max_rnage'; did you mean max_range?" in output

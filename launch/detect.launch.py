"""Starts the glass node, active, and optionally RViz and a simulated robot."""

from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from tempfile import NamedTemporaryFile

import yaml
from ament_index_python.packages import get_package_share_directory
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    GroupAction,
    OpaqueFunction,
    Shutdown,
)
from launch.conditions import IfCondition
from launch.logging import get_logger
from launch_ros.actions import LifecycleNode, Node

# This file runs under the system's Python, so these must need only the standard library.
from glass_perception.errors import GlassError
from glass_perception.settings.fields import Rule
from glass_perception.settings.node import NodeSettings
from launch import LaunchDescription

CONFIG = Path(get_package_share_directory("glass_perception")) / "config"

# Each of these that is given overrides the parameter file.
PARAMETERS = dict(NodeSettings.rules()) | {
    "use_sim_time": Rule(False, "true to follow /clock, for a simulator or a bag", (), None, False)
}
OPTIONS = {
    "params_file": (str(CONFIG / "glass.yaml"), "Parameter file"),
    "namespace": ("", "Namespace of the node; give each camera its own"),
    "rviz": ("false", "true to open RViz"),
    "demo": ("false", "true to play a simulated drive at a glass door; not near a real robot"),
}
ARGUMENTS = {
    name: ("", rule.doc + (f" One of {', '.join(rule.choices)}." if rule.choices else ""))
    for name, rule in PARAMETERS.items()
} | OPTIONS
TRUTH = dict.fromkeys(("true", "yes", "on", "1"), True)
TRUTH |= dict.fromkeys(("false", "no", "off", "0"), False)
OF_LAUNCH = ("launch-prefix", "emulate_tty", "sigterm_timeout", "sigkill_timeout")
DEMO_TOPICS = {
    "image": "/simulated/color/image_raw",
    "depth": "/simulated/depth/image_raw",
    "scan": "/simulated/scan",
}


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=doc)
        for name, (default, doc) in ARGUMENTS.items()
    ]
    # Outside a group, our defaults would become those of files included later, such as Nav2's.
    return LaunchDescription([GroupAction([*declarations, OpaqueFunction(function=nodes)])])


def nodes(context):
    given = context.launch_configurations
    params_file = Path(given["params_file"]).expanduser()
    try:
        check_names(context)
        overrides = {name: parameter(name, given[name]) for name in PARAMETERS if given[name]}
        if not params_file.is_file():  # launch_ros would only warn, and go on with the defaults
            raise GlassError(f"params_file {params_file} does not exist")
    except GlassError as error:
        raise RuntimeError(f"Cannot start: {error}") from None
    demo = IfCondition(given["demo"])
    if demo.evaluate(context):
        overrides = DEMO_TOPICS | overrides
    clock = {name: value for name, value in overrides.items() if name == "use_sim_time"}
    files = [params_file, overriding_file(params_file, overrides)] if overrides else [params_file]
    glass = LifecycleNode(
        package="glass_perception",
        executable="glass_node",
        name="glass",
        namespace=given["namespace"],
        parameters=files,
        output="screen",
        on_exit=end_launch,
    )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["-d", str(CONFIG / "glass.rviz")],
        parameters=[clock],
        condition=IfCondition(given["rviz"]),
    )
    robot = ExecuteProcess(
        cmd=["python3", "-m", "glass_perception.ros.demo"],  # the active environment's Python
        name="simulated_robot",
        output="screen",
        additional_env={"FASTRTPS_DEFAULT_PROFILES_FILE": str(CONFIG / "large_messages.xml")},
        condition=demo,
        on_exit=end_launch,
    )
    return [glass, rviz, robot]


def parameter(name, text):
    """An argument in its setting's type. Text that does not convert is refused by the rule."""
    rule, value = PARAMETERS[name], text
    kind = type(rule.default)
    with suppress(KeyError, ValueError):
        value = TRUTH[text.lower()] if kind is bool else kind(text)
    return rule.checked(name, value)


def overriding_file(params_file, overrides):
    """ROS merges its files by heading and lets the last heading win, so each gets the overrides."""

    def overridden(tree):
        return {
            key: dict(overrides) if key == "ros__parameters" else overridden(branch)
            for key, branch in tree.items()
            if isinstance(branch, dict)
        }

    headings = {"/**": {"ros__parameters": {}}}
    with suppress(yaml.YAMLError, TypeError, ValueError):  # the node says what is wrong with it
        headings |= yaml.load(params_file.read_bytes(), yaml.BaseLoader)
    with NamedTemporaryFile("w", prefix="launch_params_", delete=False) as file:
        yaml.safe_dump(overridden(headings), file)
    return file.name


def check_names(context):
    """Launch takes any argument. In an including file, a name close to ours may be its own."""
    alone = not is_included(context)
    for name in context.launch_configurations:
        if name in ARGUMENTS or name.startswith(OF_LAUNCH):
            continue
        near = get_close_matches(name.lower(), ARGUMENTS, n=1, cutoff=0.75 if alone else 0.85)
        hint = f"did you mean {near[0]}?" if near else "--show-args lists those that exist"
        if near and alone:
            raise GlassError(f"unknown argument {name!r}; {hint}")
        if near or alone:
            get_logger("glass").warning(f"glass_perception ignores the argument {name!r}; {hint}")


def is_included(context):
    """`ros2 launch` starts with an event whose description includes the file that it was given."""
    try:
        first = context.locals.event.launch_description.entities[0].launch_description_source
    except AttributeError:
        return True
    return Path(first.location).resolve() != Path(__file__).resolve()


def end_launch(event, context):
    if context.is_shutdown:  # launch_ros fails if it is shut down twice
        return []
    if event.returncode:
        # Only an exception gives `ros2 launch` a failing status.
        raise RuntimeError(f"{event.process_name} ended with status {event.returncode}; see above")
    return [Shutdown(reason=f"{event.process_name} ended")]

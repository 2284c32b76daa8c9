"""The shipped Nav2 files agree with the node. These tests need no Nav2."""

from itertools import pairwise

import pytest
import yaml
from support.reference import ROOT
from support.sensor_messages import Driver, pose

from glass_perception.mapping.clearing import RAY_SECONDS
from glass_perception.mapping.lattice import SPACING
from glass_perception.messages.outputs import OUTPUTS
from glass_perception.sensors.robot_frames import find_frames
from glass_perception.sensors.transforms import TransformTree
from glass_perception.settings.node import NodeSettings

NODE = NodeSettings()
SLOWEST_MODEL = 1.0  # seconds a frame
COSTMAPS = ("local_costmap", "global_costmap")
MONITOR = "collision_monitor"

# Names that Nav2 1.1.20 reads, by the kind of block. ROS ignores any other name without a word.
HUMBLE_NAMES = {
    "costmap": """always_send_full_costmap global_frame height plugins publish_frequency resolution
        robot_base_frame robot_radius rolling_window track_unknown_space update_frequency
        use_sim_time width""",
    "nav2_costmap_2d::StaticLayer": "plugin",
    "nav2_costmap_2d::InflationLayer": "plugin cost_scaling_factor inflation_radius",
    "nav2_costmap_2d::ObstacleLayer": """plugin combination_method max_obstacle_height
        min_obstacle_height observation_sources""",
    "observation": """clearing data_type expected_update_rate marking max_obstacle_height
        min_obstacle_height obstacle_max_range raytrace_max_range topic""",
    MONITOR: """base_frame_id base_shift_correction cmd_vel_in_topic cmd_vel_out_topic
        observation_sources odom_frame_id polygons source_timeout stop_pub_timeout
        transform_tolerance use_sim_time""",
    "scan": "type topic",
    "pointcloud": "type topic max_height min_height",
    "polygon": """type action_type footprint_topic max_points simulation_time_step
        time_before_collision""",
}
VELOCITY_TIMEOUT = 1.0  # seconds for which the stock smoother keeps up the last command
BRAKING = 0.2  # seconds from 0.5 m/s, at the stock smoother's 2.5 m/s²


def parameters(node, file=None):
    section = yaml.safe_load((ROOT / "config" / "nav2" / f"{file or node}.yaml").read_text())[node]
    return section.get(node, section)["ros__parameters"]


@pytest.mark.parametrize("name", COSTMAPS)
def test_glass_has_a_layer_of_its_own_just_before_inflation(name):
    costmap = parameters(name)
    assert costmap["plugins"][-2:] == ["glass_layer", "inflation_layer"]
    layer = costmap["glass_layer"]
    assert layer["combination_method"] == 1
    assert layer["observation_sources"].split() == ["obstacles", "clearing"]
    for output, marks in (("obstacles", True), ("clearing", False)):
        source = layer[output]
        assert source["topic"] == f"/glass/{output}"
        assert OUTPUTS[output] == f"sensor_msgs/msg/{source['data_type']}"
        assert (source["marking"], source["clearing"]) == (marks, not marks)


def test_no_height_filter_drops_what_the_node_publishes():
    layer, source = parameters("local_costmap")["glass_layer"], parameters("collision_monitor")
    bands = [
        (part["min_obstacle_height"], part["max_obstacle_height"])
        for part in (layer, layer["obstacles"], layer["clearing"])
    ]
    for low, high in [*bands, (source["glass"]["min_height"], source["glass"]["max_height"])]:
        assert low < -10 and high > 10
        assert isinstance(low, float) and isinstance(high, float)  # Nav2 refuses an integer


@pytest.mark.parametrize("name", COSTMAPS)
def test_marks_leave_no_gap_and_every_ray_is_read(name):
    costmap = parameters(name)
    layer = costmap["glass_layer"]
    assert costmap["resolution"] >= 2 * SPACING
    assert 2 / costmap["update_frequency"] < RAY_SECONDS
    assert layer["clearing"]["raytrace_max_range"] > NODE.forget_after + NODE.max_range


def test_time_outs_hold_with_a_slow_model():
    gap = SLOWEST_MODEL + NODE.max_wait
    assert gap < parameters("local_costmap")["glass_layer"]["obstacles"]["expected_update_rate"]
    monitor = parameters("collision_monitor")
    assert "glass" in monitor["observation_sources"]
    assert gap + SLOWEST_MODEL < monitor["glass"]["source_timeout"]


def test_nav2_uses_the_frames_that_the_node_finds_on_a_usual_robot():
    tree = TransformTree()
    for parent, child in pairwise(["map", "odom", "base_footprint", "base_link", "optical"]):
        tree.add(Driver().at(0, parent).tf(child, pose()), static=True)
    odom, base = (choice.required() for choice in find_frames(tree, "optical", NODE))
    monitor = parameters(MONITOR)
    assert (monitor["odom_frame_id"], monitor["base_frame_id"]) == (odom, base)
    assert parameters("local_costmap")["global_frame"] == odom
    for name in COSTMAPS:
        assert parameters(name)["robot_base_frame"] == base


def test_every_copy_of_the_layer_and_source_differs_only_in_its_topics():
    def in_namespace(block, namespace):
        return yaml.safe_load(yaml.safe_dump(block).replace("/glass/", f"/{namespace}/glass/"))

    layer = parameters("local_costmap")["glass_layer"]
    for name in COSTMAPS:
        one, two = parameters(name), parameters(name, "two_cameras")
        assert one["glass_layer"] == layer
        assert two["rear_glass_layer"] == in_namespace(layer, "rear")
        assert two["plugins"] == [*one["plugins"][:-1], "rear_glass_layer", "inflation_layer"]
        for output in ("obstacles", "clearing"):
            assert two["glass_layer"][output] == {"topic": f"/front/glass/{output}"}
    one, two = parameters("collision_monitor"), parameters("collision_monitor", "two_cameras")
    assert two["rear_glass"] == in_namespace(one["glass"], "rear")
    assert one["glass"] | two["glass"] == in_namespace(one["glass"], "front")
    assert two["observation_sources"] == [*one["observation_sources"], "rear_glass"]


def on_humble(node):
    return parameters(node, f"humble/{node}")


def unknown_to_humble(block, kind):
    """The parameters of a block, and of the blocks within it, that Humble would ignore."""
    unknown = []
    for key, value in block.items():
        if isinstance(value, dict):
            inner = value.get("plugin") or value.get("type", "observation")
            unknown += [f"{key}.{name}" for name in unknown_to_humble(value, inner)]
        elif key not in HUMBLE_NAMES[kind].split():
            unknown.append(key)
    return unknown


@pytest.mark.parametrize("name", COSTMAPS)
def test_humbles_costmaps_are_jazzys_with_a_key_for_the_clock(name):
    assert on_humble(name) == parameters(name) | {"use_sim_time": False}
    assert unknown_to_humble(on_humble(name), "costmap") == []


def test_humbles_monitor_is_jazzys_under_humbles_names():
    humble, jazzy = on_humble(MONITOR), parameters(MONITOR)
    assert unknown_to_humble(humble, MONITOR) == []
    assert set(unknown_to_humble(jazzy, MONITOR)) == {
        "state_topic",
        "glass.source_timeout",
        "approach.min_points",
    }
    del jazzy["state_topic"], jazzy["glass"]["source_timeout"]
    jazzy["approach"]["max_points"] = jazzy["approach"].pop("min_points") - 1
    own = ("source_timeout", "cmd_vel_in_topic", "cmd_vel_out_topic")
    assert humble == jazzy | {"use_sim_time": False} | {key: humble[key] for key in own}
    for key in ("min_height", "max_height"):
        assert isinstance(humble["glass"][key], float)


def test_humbles_monitor_comes_after_all_that_nav2_bringup_starts():
    monitor = on_humble(MONITOR)
    assert monitor["cmd_vel_in_topic"] == "cmd_vel"
    assert monitor["cmd_vel_out_topic"] not in ("cmd_vel", "cmd_vel_nav")


def test_humbles_monitor_keeps_the_last_cloud_until_the_robot_stands():
    costmap = on_humble("local_costmap")
    age_on_arrival = SLOWEST_MODEL + NODE.max_wait
    noticed = costmap["glass_layer"]["obstacles"]["expected_update_rate"]
    noticed += 1 / costmap["update_frequency"]
    standing = age_on_arrival + noticed + VELOCITY_TIMEOUT + BRAKING
    assert standing < on_humble(MONITOR)["source_timeout"]


def test_humble_ignores_only_a_time_out_of_the_file_for_two_cameras():
    for name in COSTMAPS:
        two = parameters(name, "two_cameras")
        two["glass_layer"]["plugin"] = on_humble(name)["glass_layer"]["plugin"]
        assert unknown_to_humble(two, "costmap") == []
    two = parameters(MONITOR, "two_cameras")
    two["glass"]["type"] = on_humble(MONITOR)["glass"]["type"]
    assert unknown_to_humble(two, MONITOR) == ["rear_glass.source_timeout"]

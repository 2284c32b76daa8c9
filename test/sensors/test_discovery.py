"""Discovery on the full topic lists of real drivers and robots."""

import re

import pytest
from support.graphs import FOLDER, offered_by

from glass_perception.errors import GlassError
from glass_perception.sensors.discovery import choose_topics, doubts
from glass_perception.sensors.topics import Role
from glass_perception.settings.inputs import InputSettings

RS, ZED, PREVIEW = "/camera/camera", "/zed/zed_node", "/oakd/rgb/preview"
D435 = f"{RS}/color/image_raw"
ZED_DEPTH = f"{ZED}/depth/depth_registered"
ORBBEC = "/camera/color/image_raw", "/camera/depth/image_raw"
STRETCH = "/camera/color/image_raw", "/camera/aligned_depth_to_color/image_raw"
OAK = "/oak/rgb/image_raw", "/oak/stereo/image_raw"
GAZEBO = "/rgbd_camera/image", "/rgbd_camera/depth_image"
# The preset, the colour and the depth.
DRIVERS = {
    "realsense_d435i": ("realsense", D435, f"{RS}/depth/image_rect_raw"),
    "realsense_d435i_aligned_infra": ("realsense", D435, f"{RS}/aligned_depth_to_color/image_raw"),
    "realsense_d405": ("realsense", f"{RS}/color/image_rect_raw", f"{RS}/depth/image_rect_raw"),
    "zed_4": ("zed", f"{ZED}/rgb/image_rect_color", ZED_DEPTH),
    "zed_5_1": ("zed", f"{ZED}/rgb/color/rect/image", ZED_DEPTH),
    "zed_5_1_nitros": ("zed", f"{ZED}/rgb/color/rect/image", ZED_DEPTH),
    "oak_2": ("oak", *OAK),
    "oak_3": ("oak", *OAK),
    "orbbec_femto_bolt": ("orbbec", *ORBBEC),
    "orbbec_gemini_330": ("orbbec", *ORBBEC),
}
# The namespace of the scan and TF, the colour and the depth.
ROBOTS = {
    "turtlebot4": ("/robot1", f"/robot1{PREVIEW}/image_raw", None),
    "turtlebot4_gazebo": ("", f"{PREVIEW}/image_raw", f"{PREVIEW}/depth"),
    "turtlebot4_gazebo_namespaced": (
        "/robot1",
        f"/robot1{PREVIEW}/image_raw",
        f"/robot1{PREVIEW}/depth",
    ),
    "stretch_2": ("", *STRETCH),
    "stretch_2_navigation": ("", *STRETCH),
    "nav2_tb4": ("", *GAZEBO),
    "nav2_tb4_namespaced": ("/robot1", *GAZEBO),
}
SPOT_SIDES = ("back", "frontleft", "frontright", "hand", "left", "right")
SEVERAL_CAMERAS = {
    "stretch_3": [STRETCH[0], "/gripper_camera/color/image_rect_raw"],
    "spot": [f"/spot/camera/{side}/image" for side in SPOT_SIDES],
    "gazebo_rgbd": ["/camera/image", GAZEBO[0]],
}
NO_CAMERA = {"nav2_stack", "nav2_tb3", "nav2_tb3_two_robots"}


def choose(offered, namespace="", **settings):
    return choose_topics(offered, InputSettings(**settings), namespace)


def images(topics):
    return topics[Role.IMAGE], topics.get(Role.DEPTH)


def robot_of(topics):
    """The namespace that the scan and both TF topics share."""
    robot = topics[Role.TF].removesuffix("/tf")
    assert (topics[Role.SCAN], topics[Role.TF_STATIC]) == (f"{robot}/scan", f"{robot}/tf_static")
    return robot


def listing(role, names):
    return re.escape(f"set {role} to one of {', '.join(names)}") + "( or to none)?$"


def test_every_recorded_graph_has_its_expectation():
    recorded = {path.stem for path in FOLDER.glob("*.yaml")}
    assert recorded == {*DRIVERS, *ROBOTS, *SEVERAL_CAMERAS, *NO_CAMERA}


@pytest.mark.parametrize("told", [None, "camera", "image"])
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_drivers_raw_topics_are_chosen(driver, told):
    camera, image, depth = DRIVERS[driver]
    settings = {"camera": {"camera": camera}, "image": {"image": image}}.get(told, {})
    for offered in (offered_by(driver), offered_by(driver, "nav2_stack")):
        topics = choose(offered, **settings)
        assert images(topics) == (image, depth)
        for stream, role in ((image, Role.CAMERA_INFO), (depth, Role.DEPTH_INFO)):
            assert topics[role] == stream.rpartition("/")[0] + "/camera_info"
        assert not doubts(offered, InputSettings(**settings), "", topics)
    assert robot_of(topics) == ""


@pytest.mark.parametrize("namespace", ["/", "/robot1"])
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_robot_in_a_namespace_is_found_from_inside_and_outside(driver, namespace):
    camera, image, depth = DRIVERS[driver]
    offered = offered_by(driver, "nav2_stack", under="/robot1")
    for setting in ("auto", camera):
        topics = choose(offered, namespace, camera=setting)
        assert images(topics) == ("/robot1" + image, "/robot1" + depth)
        assert robot_of(topics) == "/robot1"


@pytest.mark.parametrize("driver", [name for name in DRIVERS if name != "zed_5_1_nitros"])
def test_a_recording_without_raw_images_gives_the_transport_that_fits_each(driver):
    camera, image, depth = DRIVERS[driver]
    offered = {name: kind for name, kind in offered_by(driver).items() if "/Image" not in kind}
    for settings in ({}, {"camera": camera}, {"image": image}, {"image": f"{image}/compressed"}):
        chosen = images(choose(offered, **settings))
        assert chosen == (f"{image}/compressed", f"{depth}/compressedDepth")


@pytest.mark.parametrize("transport", ["zstd", "not_yet_invented"])
def test_a_camera_that_has_only_another_transport_is_refused_by_name(transport):
    offered = {name: kind for name, kind in offered_by("oak_3").items() if transport in name}
    with pytest.raises(GlassError, match=f"transport of {OAK[0]}/{transport} cannot be read"):
        choose(offered)


def test_a_named_zstd_topic_is_refused():
    with pytest.raises(GlassError, match=f"cannot be read; use {OAK[1]} raw"):
        choose(offered_by("oak_3"), depth=f"{OAK[1]}/zstd")


@pytest.mark.parametrize("name", ROBOTS)
def test_a_robots_own_topics_are_chosen(name):
    robot, image, depth = ROBOTS[name]
    for offered in (offered_by(name), offered_by(name) | offered_by("nav2_stack", under=robot)):
        for namespace in ("/", robot):
            topics = choose(offered, namespace)
            assert images(topics) == (image, depth) and robot_of(topics) == robot


def test_the_oak_preset_knows_a_turtlebots_preview():
    assert choose(offered_by("turtlebot4"), camera="oak")[Role.IMAGE] == ROBOTS["turtlebot4"][1]


@pytest.mark.parametrize("name", SEVERAL_CAMERAS)
def test_several_cameras_are_listed(name):
    with pytest.raises(GlassError, match=listing("image", SEVERAL_CAMERAS[name])):
        choose(offered_by(name, "nav2_stack"))


@pytest.mark.parametrize(
    ("name", "image", "depth"),
    [
        ("stretch_3", *STRETCH),
        ("stretch_3", "/navigation_camera/image_raw", None),
        ("gazebo_rgbd", *GAZEBO),
        ("gazebo_rgbd", "/camera/image", None),
        *(
            ("spot", f"/spot/camera/{side}/image", f"/spot/depth_registered/{side}/image")
            for side in SPOT_SIDES
        ),
    ],
)
def test_one_of_several_cameras_gets_its_own_depth(name, image, depth):
    assert images(choose(offered_by(name), image=image)) == (image, depth)


def test_a_camera_between_two_robots_lists_their_transforms():
    offered = offered_by("nav2_tb3_two_robots", "oak_3")
    del offered["/tf"], offered["/tf_static"]
    with pytest.raises(GlassError, match=listing("tf", ["/robot1/tf", "/robot2/tf"])):
        choose(offered)
    assert robot_of(choose(offered, tf="/robot2/tf")) == "/robot2"
    assert robot_of(choose(offered, "/robot1", image=OAK[0])) == "/robot1"
    with pytest.raises(GlassError, match=f"under /robot1/; set image to {OAK[0]}"):
        choose(offered, "/robot1")


def test_in_a_fleet_the_camera_decides_which_robot_it_is():
    offered = offered_by("nav2_tb3_two_robots", "nav2_tb3") | offered_by("oak_3", under="/robot2")
    assert robot_of(choose(offered)) == "/robot2"
    with pytest.raises(GlassError, match="no colour image topic"):
        choose(offered, "/robot1")


def test_another_robots_scan_and_transforms_are_not_taken_but_named():
    camera = offered_by("oak_3", under="/robot2")
    offered = offered_by("nav2_tb3", under="/robot1")
    offered |= {name: kind for name, kind in camera.items() if "/oak/" in name}
    topics = choose(offered)
    assert topics[Role.TF] == "/tf" and Role.SCAN not in topics
    assert "/robot1/tf" in doubts(offered, InputSettings(), "/", topics)["tf"]


def test_a_drivers_static_transforms_do_not_hide_the_robots():
    offered = offered_by("nav2_tb3") | offered_by("realsense_d435i", under="/front")
    assert choose(offered, "/front")[Role.TF] == "/tf"


def test_a_named_tf_is_kept_and_none_switches_both_off():
    offered = offered_by("turtlebot4")
    topics = choose(offered, tf="/tf")
    assert (topics[Role.TF], topics[Role.TF_STATIC]) == ("/tf", "/tf_static")
    assert topics[Role.SCAN] == "/robot1/scan"
    assert "/robot1/tf" in doubts(offered, InputSettings(tf="/tf"), "/", topics)["tf"]
    assert not choose(offered, tf="none").keys() & {Role.TF, Role.TF_STATIC}


@pytest.mark.parametrize("name", ["nav2_stack", "turtlebot4_gazebo"])
def test_hidden_scans_and_pictures_of_scans_are_no_scanner(name):
    offered = offered_by(name) | {"/image_raw": "sensor_msgs/msg/Image"}
    offered["/laser"] = offered.pop("/scan")
    assert choose(offered, image="/image_raw")[Role.SCAN] == "/laser"

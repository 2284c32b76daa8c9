import pytest

from glass_perception.errors import GlassError
from glass_perception.sensors.discovery import choose_topics
from glass_perception.sensors.topics import PRESETS, Role, is_rectified
from glass_perception.settings.inputs import InputSettings


def kind_of(topic):
    ends = {"camera_info": "CameraInfo", "clearing": "PointCloud2", "points": "PointCloud2"}
    name = topic.rpartition("/")[2]
    default = "LaserScan" if "scan" in name else "Image"
    return "sensor_msgs/msg/" + (
        "CompressedImage" if "compressed" in name else ends.get(name, default)
    )


def choose(topics, namespace="", **settings):
    offered = {topic: kind_of(topic) for topic in topics.split()}
    return choose_topics(offered, InputSettings(**settings), namespace)


def driver(root, *streams):
    """Each stream with the transports and calibration that image_transport adds."""
    return " ".join(
        f"{root}/{name} {root}/{name}/compressed {root}/{name}/compressedDepth "
        f"{(root + '/' + name).rpartition('/')[0]}/camera_info "
        for name in streams
    )


REALSENSE = driver("/camera/camera", "color/image_raw", "depth/image_rect_raw", "infra1/image_rect")


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("camera", PRESETS)
def test_each_driver_is_found_with_or_without_its_preset(camera, named):
    root, (image, *_), depths = PRESETS[camera]
    topics = choose(driver(root, image[1:], depths[-1][1:]), camera=camera if named else "auto")
    assert (topics[Role.IMAGE], topics[Role.DEPTH]) == (root + image, root + depths[-1])
    assert topics[Role.CAMERA_INFO] == (root + image).rpartition("/")[0] + "/camera_info"


def test_a_preset_names_its_topics_before_the_driver_starts():
    topics = choose("", "/front", camera="oak")
    assert topics[Role.IMAGE] == "/front/oak/rgb/image_raw"
    assert topics[Role.DEPTH_INFO] == "/front/oak/stereo/camera_info"


def test_a_preset_follows_a_renamed_driver():
    topics = choose(driver("/head", "image", "depth_image"), camera="gazebo")
    assert topics[Role.DEPTH] == "/head/depth_image" and Role.DEPTH_INFO not in topics


@pytest.mark.parametrize("camera", ["auto", "realsense"])
def test_aligned_depth_is_preferred(camera):
    aligned = driver("/camera/camera", "aligned_depth_to_color/image_raw")
    assert "aligned" in choose(REALSENSE + aligned, camera=camera)[Role.DEPTH]


def test_a_recording_of_compressed_topics_is_enough():
    topics = choose("/cam/rgb/image/compressed /cam/range/image/compressedDepth /cam/camera_info")
    assert topics[Role.IMAGE] == "/cam/rgb/image/compressed"
    assert topics[Role.DEPTH] == "/cam/range/image/compressedDepth"
    assert topics[Role.CAMERA_INFO] == "/cam/camera_info"


def test_a_camera_with_depth_in_its_name_is_not_its_own_depth():
    assert choose("/depthai/rgb/image_raw")[Role.IMAGE] == "/depthai/rgb/image_raw"
    image = "/r200_depth/image_raw"
    assert Role.DEPTH not in choose(image, image=image)
    both = driver("/r200_depth", "image_raw", "depth/image_raw")
    assert choose(both, image=image)[Role.DEPTH] == "/r200_depth/depth/image_raw"


def test_our_own_outputs_and_true_masks_are_no_camera():
    topics = choose("/image_raw /truth/mask /glass/overlay /glass/depth /glass/clearing")
    assert topics[Role.IMAGE] == "/image_raw" and Role.DEPTH not in topics


def test_two_cameras_are_listed_unless_a_namespace_tells_them_apart():
    both = driver("/front", "color/image_raw") + driver("/rear", "color/image_raw", "depth/image")
    with pytest.raises(GlassError, match="one of /front/color/image_raw, /rear/color/image_raw"):
        choose(both)
    assert choose(both, "/rear")[Role.DEPTH] == "/rear/depth/image"
    assert Role.DEPTH not in choose(both, "/front")
    with pytest.raises(GlassError, match="no colour image topic"):
        choose(both, "/another_robot")


def test_a_scan_is_found_but_a_cloud_must_be_named():
    assert choose(REALSENSE + "/scan /scan_raw")[Role.SCAN] == "/scan"
    assert Role.SCAN not in choose(REALSENSE + "/lidar/points")
    assert choose(REALSENSE + "/lidar/points", scan="/lidar/points")[Role.SCAN] == "/lidar/points"


def test_two_scanners_need_a_choice_only_where_there_is_no_depth():
    assert Role.SCAN not in choose(REALSENSE + "/scan_front /scan_rear")
    with pytest.raises(GlassError, match="one of /scan_front, /scan_rear or to none"):
        choose("/image_raw /scan_front /scan_rear")


def test_none_switches_a_sensor_off():
    topics = choose(REALSENSE + "/scan", depth="none", scan="none")
    assert not topics.keys() & {Role.DEPTH, Role.DEPTH_INFO, Role.SCAN}


def test_a_topic_of_the_wrong_type_is_named():
    with pytest.raises(GlassError, match="/points is sensor_msgs/msg/PointCloud2"):
        choose(REALSENSE + "/points", depth="/points")


def test_only_the_word_rect_means_rectified():
    assert is_rectified("/zed/rgb/color/rect/image") and is_rectified("/cam/image_rect_color")
    assert not is_rectified("/direct/image_raw")


def test_a_compressed_topic_of_any_name_is_a_camera_unless_it_hangs_under_an_image():
    offered = dict.fromkeys(["/eye/jpeg", "/eye/jpeg/avif"], "sensor_msgs/msg/CompressedImage")
    assert choose_topics(offered, InputSettings())[Role.IMAGE] == "/eye/jpeg"


def test_what_other_nodes_make_of_a_camera_is_no_second_camera():
    made = "/cam/image_color /cam/image_rect_color /cam/image_mono /detector/image"
    assert choose(driver("/cam", "image_raw") + made)[Role.IMAGE] == "/cam/image_raw"

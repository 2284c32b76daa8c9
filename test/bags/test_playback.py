"""Replay finds a robot's topics in a bag as the node does in the graph."""

import pytest
from support.bags import DEPTH, IMAGE, recording, replayed
from support.doorway import drawn_door
from support.sensor_messages import Driver

from glass_perception.errors import GlassError
from glass_perception.settings.inputs import InputSettings

DOOR = drawn_door()


def with_transports(entries):
    """As `ros2 bag record --all` has them. What a transport cannot hold comes out spoiled."""
    for topic, log_ns, message in entries:
        yield topic, log_ns, message
        if topic in (IMAGE, DEPTH):
            driver = Driver().at(log_ns / 1e9)
            colour = driver.compressed(DOOR.image[..., ::-1], "png")
            yield f"{topic}/compressed", log_ns, colour
            yield f"{topic}/compressedDepth", log_ns, driver.compressed_depth(DOOR.depth)
            yield f"{topic}/zstd", log_ns, colour


def under(namespace, entries):
    return [(namespace + topic, *rest) for topic, *rest in entries]


@pytest.mark.parametrize(
    ("lacking", "ends"), [((), ("", "")), ((IMAGE, DEPTH), ("/compressed", "/compressedDepth"))]
)
def test_a_namespaced_robot_with_transports_is_replayed(tmp_path, lacking, ends):
    entries = [entry for entry in with_transports(recording(2)) if entry[0] not in lacking]
    other = under("/robot2", [entry for entry in entries if entry[0].startswith("/tf")])
    report, results = replayed(tmp_path, under("/robot1", entries) + other)
    topics = [report["topics"][role] for role in ("image", "depth", "tf")]
    assert topics == [f"/robot1{IMAGE}{ends[0]}", f"/robot1{DEPTH}{ends[1]}", "/robot1/tf"]
    assert results[-1].frame.depth is not None and results[-1].frame.odom_from_camera is not None


def test_a_bag_of_zstd_images_is_refused_by_name(tmp_path):
    entries = [entry for entry in with_transports(recording(1)) if entry[0].endswith("zstd")]
    with pytest.raises(GlassError, match=f"{IMAGE}/zstd cannot be read"):
        replayed(tmp_path, entries)


def test_several_tf_topics_are_listed_and_one_can_be_named(tmp_path):
    entries = recording(1)
    transforms, camera = entries[:2], entries[2:]
    entries = under("/a", transforms) + under("/b", transforms) + camera
    with pytest.raises(GlassError, match="set --tf to one of /a/tf, /b/tf"):
        replayed(tmp_path, entries)
    report, _ = replayed(tmp_path, entries, inputs=InputSettings(tf="b/tf"))
    assert report["topics"]["tf_static"] == "/b/tf_static"


def test_a_named_tf_must_be_in_the_bag_unless_it_is_the_usual_one(tmp_path):
    camera = recording(1)[2:]
    with pytest.raises(GlassError, match="no messages on /typo"):
        replayed(tmp_path, camera, inputs=InputSettings(tf="/typo"))
    assert replayed(tmp_path, camera, inputs=InputSettings(tf="/tf"))[1]

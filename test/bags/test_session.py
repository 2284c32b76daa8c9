import json
import os
import signal
from dataclasses import replace

import numpy as np
import pytest
import yaml
from rosbags.rosbag2 import Reader
from support.bags import DEPTH, IMAGE, INFO, START, read_bag, recording, replayed, write_ros1
from support.doorway import DOOR_DISTANCE, KnownMask, drawn_door
from support.sensor_messages import Driver, ns, points_of

from glass_perception.bags.job import Job
from glass_perception.bags.session import replay_bag
from glass_perception.errors import GlassError
from glass_perception.messages.outputs import OUTPUTS
from glass_perception.sensors.headers import stamp_of
from glass_perception.settings.inputs import InputSettings


def seconds_of(results):
    return [round(result.frame.stamp_ns / 1e9 - START, 2) for result in results]


def without(entries, *topics):
    return [entry for entry in entries if entry[0] not in topics]


def delayed(entries, topic, seconds):
    return [(name, log + ns(seconds) * (name == topic), each) for name, log, each in entries]


def test_the_bag_has_the_nodes_topics_and_what_a_viewer_needs(tmp_path):
    report, _ = replayed(tmp_path, recording(12))
    written = read_bag(tmp_path / "out" / "bag")
    counts = {f"/glass/{name}": 12 for name in (*OUTPUTS, "camera_info")}
    counts |= {"/glass/depth": 2, "/glass/points": 2, "/glass/overlay": 2}
    assert {topic: len(each) for topic, each in written.items()} == counts | {
        "/tf": 12,
        "/tf_static": 1,
    }
    assert stamp_of(written["/glass/mask"][-1]) == ns(START + 1.1)
    ahead = points_of(written["/glass/obstacles"][-1])[:, 2]
    assert len(ahead) and abs(ahead - DOOR_DISTANCE).max() < 0.06
    assert report["nearest_glass_m"] == pytest.approx(DOOR_DISTANCE, abs=0.06)
    assert report["panes_frame"] == "odom" and len(report["panes"]) == 1
    assert (report["notices"], report["skipped"], report["faults"]) == ([], [], [])
    with Reader(tmp_path / "out" / "bag") as reader:
        (static,) = reader.topics["/tf_static"].connections
        assert static.ext.offered_qos_profiles[0].durability.name == "TRANSIENT_LOCAL"
    metadata = yaml.safe_load((tmp_path / "out" / "bag" / "metadata.yaml").read_text())
    for topic in metadata["rosbag2_bagfile_information"]["topics_with_message_count"]:
        assert isinstance(topic["topic_metadata"]["offered_qos_profiles"], str)  # for Humble


def test_two_runs_and_two_formats_differ_only_in_name_and_timing(tmp_path):
    replayed(tmp_path, recording())
    job = Job(bag=write_ros1(tmp_path / "a.bag", recording()), out=tmp_path / "again")
    replay_bag(job, KnownMask())
    first, second = (
        json.loads((tmp_path / name / "report.json").read_text()) for name in ("out", "again")
    )
    assert {key for key in first if first[key] != second[key]} == {"bag", "timing"}
    assert len(read_bag(job.out / "bag")["/tf"]) == 6


@pytest.mark.parametrize(
    ("topic", "delay"), [(DEPTH, 0.25), (IMAGE, 0.45), ("/tf", 0.2), ("/tf_static", 3), (INFO, 3)]
)
def test_parts_are_paired_though_logged_at_other_times(tmp_path, topic, delay):
    report, results = replayed(tmp_path, delayed(recording(), topic, delay))
    assert report["notices"] == [] and [len(result.panes) for result in results] == [1] * 6


def test_a_time_range_keeps_what_was_latched_before_it(tmp_path):
    entries = recording(12, rate=1)
    entries = [next(entry for entry in entries if entry[0] == INFO), *without(entries, INFO)]
    report, results = replayed(tmp_path, entries, start=7, end=9)
    assert seconds_of(results) == [7, 8, 9] and report["notices"] == []
    with Reader(tmp_path / "out" / "bag") as reader:
        assert reader.start_time == ns(START + 7) and "/tf_static" in reader.topics


def test_a_rate_drops_frames_and_is_stated(tmp_path):
    report, results = replayed(tmp_path, recording(21), rate=4.0)
    assert seconds_of(results) == [0, 0.3, 0.5, 0.8, 1, 1.3, 1.5, 1.8, 2]
    assert (report["rate_hz"], report["processed_hz"]) == (4, 4)
    assert report["frames"]["dropped_for_rate"] == 12
    assert "limited to 4 Hz" in (tmp_path / "out" / "report.html").read_text()


def test_without_calibration_there_are_masks_and_a_notice(tmp_path):
    report, _ = replayed(tmp_path, without(recording(2), INFO))
    assert "no CameraInfo" in report["notices"][0]["reason"]
    written = read_bag(tmp_path / "out" / "bag")
    assert "/glass/mask" in written and "/glass/obstacles" not in written


def test_bad_frames_are_skipped_with_their_reasons_and_times(tmp_path):
    image, driver = drawn_door().image, Driver()
    bad = {
        1: b"\0\1\0\0 junk",
        0: driver.at(START).colour(np.zeros_like(image)),
        3: driver.at(START + 0.3).raw(image, "nv99"),
        4: driver.at(START + 0.1).colour(image),
    }
    entries = [
        (topic, log, bad.get((log - ns(START)) // ns(0.1), each) if topic == IMAGE else each)
        for topic, log, each in recording()
    ]
    report, results = replayed(tmp_path, entries)
    assert seconds_of(results) == [0.2, 0.5]
    reasons = {each["first_s"][0]: each["reason"] for each in report["skipped"]}
    for seconds, cause in {0: "black", 0.1: "damaged", 0.3: "nv99", 0.4: "stamped"}.items():
        assert cause in reasons[seconds]


def test_several_cameras_are_listed_and_one_can_be_named(tmp_path):
    entries = recording(2)
    entries += [(topic.replace("/camera/", "/rear/"), *rest) for topic, *rest in entries[2:5]]
    with pytest.raises(GlassError, match=f"--image to one of {IMAGE}, /rear/color/image_raw"):
        replayed(tmp_path, entries)
    assert not (tmp_path / "out").exists()
    report, results = replayed(
        tmp_path, entries, inputs=InputSettings(image="rear/color/image_raw")
    )
    assert report["topics"]["depth"] == "/rear/depth/image" and len(results) == 1


@pytest.mark.parametrize("role", ["image", "depth", "camera_info", "scan", "tf"])
def test_a_named_topic_that_the_bag_lacks_is_refused(tmp_path, role):
    with pytest.raises(GlassError, match=f"no messages on /typo; it holds .*{IMAGE}"):
        replayed(tmp_path, recording(1), inputs=InputSettings(**{role: "/typo"}))


def test_a_bag_cut_midway_gives_results_up_to_the_cut_and_says_so(tmp_path):
    bag = write_ros1(tmp_path / "a.bag", recording(10))
    os.truncate(bag, int(0.55 * bag.stat().st_size))
    report = replay_bag(Job(bag=bag, out=tmp_path / "out"), KnownMask())
    assert report["frames"]["processed"] == 5
    assert "a.bag is cut off" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_readable_bag_and_a_report(tmp_path, number):
    def segmenter(image, threshold, calls=iter(range(9))):  # noqa: B008
        if next(calls) == 2:
            signal.raise_signal(number)
        return KnownMask()(image, threshold)

    segmenter.description, before = "interrupted", signal.getsignal(number)
    report, _ = replayed(tmp_path, recording(), segmenter)
    assert report["interrupted"] and "stopped at 0.2 s" in report["faults"][0]
    assert len(read_bag(tmp_path / "out" / "bag")["/glass/mask"]) == 3
    assert signal.getsignal(number) == before


def test_earlier_results_are_replaced_only_when_asked(tmp_path):
    replayed(tmp_path, recording(2))
    (tmp_path / "out" / "notes.txt").write_text("mine")
    with pytest.raises(GlassError, match="--overwrite"):
        replayed(tmp_path, recording(1))
    with pytest.raises(GlassError, match="no colour"):
        replayed(tmp_path, without(recording(1), IMAGE), overwrite=True)
    assert len(read_bag(tmp_path / "out" / "bag")["/glass/mask"]) == 2
    replayed(tmp_path, recording(1), overwrite=True)
    assert len(read_bag(tmp_path / "out" / "bag")["/glass/mask"]) == 1
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["bag/bag.mcap", "bag/notes.txt", "bag", "report.json"])
def test_overwrite_spares_what_replay_did_not_write(tmp_path, name):
    theirs = tmp_path / "out" / name
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    with pytest.raises(GlassError, match="choose another --out"):
        replayed(tmp_path, recording(1), overwrite=True)
    assert theirs.read_text() == "mine"


def test_kept_inputs_can_be_replayed_but_never_over_themselves(tmp_path):
    first, _ = replayed(tmp_path, recording(), keep_inputs=True)
    (tmp_path / "link").symlink_to(tmp_path / "out" / "bag")
    job = Job(bag=tmp_path / "link", out=tmp_path / "out", overwrite=True)
    with pytest.raises(GlassError, match="is the input"):
        replay_bag(job, KnownMask())
    second = replay_bag(replace(job, out=tmp_path / "again"), KnownMask())
    assert first["panes"] == second["panes"] != []

from dataclasses import replace
from functools import partial
from operator import itemgetter

import numpy as np
import pytest
from support.sensor_messages import Driver, ns, pose

from glass_perception.camera import Camera
from glass_perception.sensors.assembler import FrameAssembler
from glass_perception.sensors.topics import Role
from glass_perception.settings.inputs import InputSettings

CAMERA = Camera(16, 12, 10.0, 10.0, 7.5, 5.5)
MOUNT = pose(z=1, optical=True)
NO_TF = {"odom_frame": "", "base_frame": ""}


class Rig:
    """Feeds an assembler. Unless told otherwise, a message arrives at its stamp."""

    def __init__(self, *roles, info=True, **settings):
        roles = [Role.IMAGE, Role.CAMERA_INFO, *roles]
        topics = {role: f"/{role.value}" for role in roles}
        self.assembler = FrameAssembler(InputSettings(**settings), topics)
        self.driver = Driver()
        if info:
            self.add(Role.CAMERA_INFO, self.driver.at(0, "").info(CAMERA), 0)

    def add(self, role, message, arrival):
        self.assembler.add(role, message, ns(arrival))

    def image(self, stamp, frame="optical", arrival=None):
        message = self.driver.at(stamp, frame).colour(np.zeros((12, 16, 3), np.uint8))
        self.add(Role.IMAGE, message, arrival or stamp)

    def depth(self, stamp, metres=2.0, frame="optical"):
        message = self.driver.at(stamp, frame).depth(np.full((12, 16), metres, np.float32))
        self.add(Role.DEPTH, message, stamp)

    def mount(self, child="optical", where=MOUNT):
        self.add(Role.TF_STATIC, self.driver.at(0, "base_link").tf(child, where), 0)

    def odometry(self, stamp, x):
        self.add(Role.TF, self.driver.at(stamp, "odom").tf("base_link", pose(x=x)), stamp)

    def ready(self, now):
        return list(self.assembler.ready(ns(now)))

    def only(self):
        (capture,) = self.assembler.ready()
        return capture.decode(), capture.notices


def test_an_image_waits_for_the_depth_nearest_its_stamp():
    rig = Rig(Role.DEPTH, **NO_TF)
    rig.depth(9.97, metres=1)
    rig.image(10)
    assert not rig.ready(10.01)
    rig.depth(10.01, metres=2)
    (capture,) = rig.ready(10.01)
    assert capture.decode().depth[0, 0] == 2 and not capture.notices


def test_depth_from_another_moment_is_not_used():
    rig = Rig(Role.DEPTH, **NO_TF)
    rig.depth(9.8)
    rig.image(10)
    frame, notices = rig.only()
    assert frame.depth is None and "/depth is 0.20 s from the image's" in notices["depth"]


def test_a_dead_topic_is_waited_for_once_and_again_when_it_is_back():
    rig = Rig(Role.DEPTH, **NO_TF)
    rig.image(10)
    assert not rig.ready(10.4) and rig.ready(10.6)
    rig.image(12)
    assert rig.ready(12)
    rig.depth(12)
    rig.image(14)
    assert not rig.ready(14)


def test_late_tf_is_waited_for_and_read_at_the_capture_stamp():
    rig = Rig()
    rig.mount()
    rig.odometry(9.9, x=1)
    rig.image(10)
    assert not rig.ready(10.3)
    rig.odometry(10.1, x=2)
    (capture,) = rig.ready(10.3)
    np.testing.assert_allclose(capture.decode().odom_from_camera, pose(x=1.5) @ MOUNT, atol=1e-6)
    np.testing.assert_allclose(capture.decode().base_from_camera, MOUNT, atol=1e-6)


def test_without_tf_a_frame_still_comes_and_says_so():
    rig = Rig()
    rig.image(10)
    frame, notices = rig.only()
    assert frame.camera == CAMERA and frame.odom_from_camera is None
    assert "give depth, a scan, or TF" in notices["distance"]
    assert "frame by frame" in notices["odom"] and "'odom' and 'optical'" in notices["odom"]


def test_a_scan_is_moved_by_the_drive_since_it_was_taken():
    rig = Rig(Role.SCAN)
    rig.mount()
    rig.mount("laser", pose(z=0.2))
    rig.odometry(9.9, x=0)
    rig.add(Role.SCAN, rig.driver.at(9.9, "laser").scan([3]), 9.9)
    rig.odometry(10, x=0.1)
    rig.image(10)
    (capture,) = rig.ready(10)
    np.testing.assert_allclose(capture.decode().ranges.points, [[0, 0.8, 2.9]], atol=1e-6)


def test_depth_of_the_same_size_in_another_frame_is_not_taken_as_aligned():
    rig = Rig(Role.DEPTH, Role.DEPTH_INFO, **NO_TF)
    rig.depth(10, frame="depth")
    rig.image(10)
    frame, notices = rig.only()
    assert frame.depth is None and "depth_aligned" in notices["depth"]
    rig.mount()
    rig.mount("depth", pose(x=0.25) @ MOUNT)
    rig.image(10)
    assert "/depth_camera_info" in rig.only()[1]["depth"]
    rig.add(Role.DEPTH_INFO, rig.driver.at(10, "depth").info(CAMERA), 10)
    rig.image(10)
    assert rig.only()[0].depth[6, 8] == pytest.approx(2.25)


@pytest.mark.parametrize(
    ("colour", "depth", "settings", "expected"),
    [
        ("/optical", "optical", {}, "optical"),
        ("", "", {}, ""),
        ("link", "link", {"camera_frame": "/optical"}, "optical"),
        ("optical", "stereo", {"depth_aligned": True}, "optical"),
    ],
)
def test_odd_frame_ids_keep_their_depth(colour, depth, settings, expected):
    rig = Rig(Role.DEPTH, **NO_TF, **settings)
    rig.depth(10, frame=depth)
    rig.image(10, frame=colour)
    frame, notices = rig.only()
    assert frame.frame_id == expected and frame.depth[0, 0] == 2
    assert ("camera_frame" in notices) == (expected == "")


def test_a_body_frame_in_the_header_is_not_taken_for_an_optical_one():
    rig = Rig(odom_frame="")
    rig.mount("link", pose(z=1))
    rig.image(10, frame="link")
    frame, notices = rig.only()
    assert frame.camera is None and "z of link points up" in notices["camera_info"]


def test_a_missing_or_outdated_calibration_is_never_used():
    rig = Rig(info=False, **NO_TF)
    rig.image(10)
    assert "no CameraInfo" in rig.only()[1]["camera_info"]
    rig.add(Role.CAMERA_INFO, rig.driver.at(11).info(CAMERA.resized(32, 24)), 11)
    rig.image(11)
    frame, notices = rig.only()
    assert frame.camera is None and "32×24 images, not 16×12" in notices["camera_info"]


def test_the_newest_image_is_taken_and_the_rest_are_counted():
    rig = Rig(**NO_TF)
    for tick in range(100):
        rig.image(10 + tick / 30)
    assert rig.assembler.newest(ns(14)).stamp_ns == ns(10 + 99 / 30)
    assert rig.assembler.dropped == 99 and rig.assembler.newest(ns(14)) is None


def test_where_depth_is_slower_an_image_that_has_it_is_preferred():
    rig = Rig(Role.DEPTH, **NO_TF)
    rig.depth(10)
    for stamp in (10, 10.1, 10.2):
        rig.image(stamp)
    rig.depth(10.3)
    assert rig.assembler.newest(ns(10.3)).stamp_ns == ns(10)


def test_when_depth_stops_the_wait_for_it_does_not_age_the_output():
    rig = Rig(Role.DEPTH, **NO_TF)
    rig.depth(10)
    for tick in range(1, 8):
        rig.image(10 + tick / 10)
    assert rig.assembler.newest(ns(10.7)).stamp_ns == ns(10.7)


def test_replay_loses_no_image_even_when_many_wait():
    rig = Rig(Role.DEPTH)
    taken = []
    for tick in range(200):
        rig.image(10 + tick / 1000)
        taken += rig.ready(10 + tick / 1000)
    taken += rig.assembler.ready()
    assert [capture.stamp_ns for capture in taken] == [ns(10 + tick / 1000) for tick in range(200)]


def test_a_late_image_is_dropped_but_a_clock_jump_is_followed():
    rig = Rig(Role.DEPTH, **NO_TF)
    rig.depth(100, metres=1)
    rig.image(100)
    rig.image(99.9, arrival=100.1)
    assert rig.only()[0].stamp_ns == ns(100) and rig.assembler.dropped == 1
    rig.depth(5, metres=3)
    rig.image(5, arrival=100.2)
    assert not rig.ready(100.3)
    rig.image(5.1, arrival=100.3)
    first, second = rig.assembler.ready()
    assert first.decode().depth[0, 0] == pytest.approx(3) and "clock" not in second.notices
    assert "jumped back by 95.0 s" in first.notices["clock"]


@pytest.mark.parametrize("frame", ["optical", "depth"])
@pytest.mark.parametrize("skew", [0.06, -0.06])
def test_depth_of_another_moment_is_moved_by_the_drive_in_between(frame, skew):
    rig, taken = Rig(Role.DEPTH, Role.DEPTH_INFO), []
    rig.mount()
    rig.mount("depth")
    rig.add(Role.DEPTH_INFO, rig.driver.at(0, frame).info(CAMERA), 0)
    events = []
    for stamp in 10 + np.arange(6) / 5:  # at 1 m/s towards a wall at x = 14
        events += [
            (stamp, partial(rig.odometry, stamp, x=stamp)),
            (stamp, partial(rig.image, stamp)),
            (stamp + skew, partial(rig.depth, stamp + skew, 14 - stamp - skew, frame)),
        ]
    for now, send in sorted(events, key=itemgetter(0)):
        send()
        taken += rig.ready(now)
    walls = [capture.decode().depth[6, 8] + capture.stamp_ns / 1e9 for capture in taken[1:]]
    assert walls == pytest.approx([14] * 4, abs=0.002)


def test_depth_is_not_moved_by_a_reset_of_the_odometry():
    rig = Rig(Role.DEPTH)
    rig.mount()
    for stamp, x in ((9.9, 1), (10, 1), (10.1, 0), (10.2, 0)):
        rig.odometry(stamp, x)
    rig.depth(10.08)
    rig.image(10)
    assert (rig.only()[0].depth == 2).all()


def test_depth_that_was_stamped_ahead_is_not_kept_for_a_later_image():
    rig = Rig(Role.DEPTH, **NO_TF)
    for stamp, metres in ((10.02, 1), (10.6, 2), (10.42, 3), (10.62, 4)):
        rig.depth(stamp, metres)
    rig.image(10.6)
    assert rig.only()[0].depth[0, 0] == 4


def test_a_new_calibration_counts_when_it_is_repeated_or_left_standing():
    rig, wide = Rig(**NO_TF), replace(CAMERA, fx=8.0)

    def camera_at(stamp, sent=None):
        if sent:
            rig.add(Role.CAMERA_INFO, rig.driver.at(stamp).info(sent), stamp)
        rig.image(stamp)
        return rig.only()[0].camera

    assert [camera_at(stamp, wide) for stamp in (10, 10.1, 10.2)] == [CAMERA, wide, wide]
    assert [camera_at(11, CAMERA), camera_at(12), camera_at(14)] == [wide, wide, CAMERA]


@pytest.mark.parametrize(("unit", "named"), [(1, False), (1000, True)])
def test_float_depth_in_millimetres_is_named_but_a_distant_view_is_not(unit, named):
    rig, metres = Rig(Role.DEPTH, **NO_TF), np.full((12, 16), 300, np.float32)
    metres[8:], metres[:, 0] = 2, np.inf
    rig.add(Role.DEPTH, rig.driver.at(10).depth(metres * unit, "32FC1"), 10)
    rig.image(10)
    frame, notices = rig.only()
    assert ("millimetres" in notices.get("depth", "")) == named == (frame.depth is None)

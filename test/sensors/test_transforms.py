import numpy as np
import pytest
from support.sensor_messages import TYPESTORE, Driver, ns, pose

from glass_perception.errors import GlassError
from glass_perception.sensors.tf_messages import TransformReader
from glass_perception.sensors.transforms import TransformTree, moved

driver = Driver()
MOUNT = pose(0.2, 0, 1, optical=True)


def drive(tree, seconds, where):
    tree.add(driver.at(seconds, "/odom").tf("/base", where))


@pytest.fixture
def tree():
    tree = TransformTree()
    tree.add(driver.at(0, "base").tf("optical", MOUNT), static=True)
    tree.add(driver.at(0, "base").tf("laser", pose(z=0.3)), static=True)
    drive(tree, 100.0, pose(x=1, yaw=3.0))
    drive(tree, 100.5, pose(x=2, yaw=-3.0))
    return tree


def test_a_pose_is_interpolated_the_short_way_round(tree):
    expected = pose(x=1.5, yaw=np.pi) @ MOUNT
    np.testing.assert_allclose(tree.lookup("odom", "optical", ns(100.25)), expected, atol=1e-9)


def test_two_sensors_are_joined_without_odometry(tree):
    laser = moved(np.zeros(3), tree.lookup("optical", "laser", ns(500)))
    np.testing.assert_allclose(laser, [0, 0.7, -0.2], atol=1e-6)
    assert tree.lag("optical", "laser", ns(500)) == 0


def test_a_pose_is_held_only_briefly(tree):
    assert tree.lookup("odom", "base", ns(100.54))[0, 3] == 2
    with pytest.raises(GlassError, match=r"odom to base ends 0.30 s before"):
        tree.lookup("odom", "base", ns(100.8))
    with pytest.raises(GlassError, match=r"starts 1.00 s after"):
        tree.lookup("odom", "base", ns(99))


def test_a_clock_that_jumps_back_starts_a_new_history(tree):
    drive(tree, 49.9, pose(x=7))
    assert tree.lookup("odom", "base", ns(100.5))[0, 3] == 2
    drive(tree, 50, pose(x=7))
    assert tree.lookup("odom", "optical", ns(50))[0, 3] == pytest.approx(7.2)
    assert tree.lag("odom", "optical", ns(100)) == ns(50)


def test_old_samples_are_let_go(tree):
    drive(tree, 200, pose())
    drive(tree, 200.1, pose())
    with pytest.raises(GlassError):
        tree.lookup("odom", "base", ns(100.25))


def test_endless_new_frames_do_not_push_out_the_static_ones(tree):
    message = driver.at(100, "base").tf("tag", pose())
    for number in range(2100):
        message.transforms[0].child_frame_id = f"tag{number}"
        tree.add(message)
    assert tree.lag("base", "tag0", 0) == np.inf
    np.testing.assert_allclose(tree.lookup("base", "optical", 0), MOUNT, atol=1e-9)


def test_a_transform_with_nan_is_ignored(tree):
    for seconds in (100.6, 100.7):
        drive(tree, seconds, pose(x=np.nan))
    assert tree.lag("odom", "base", ns(100.5)) == 0


def test_a_loop_in_the_tree_does_not_hang_the_look_up(tree):
    tree.add(driver.at(100, "optical").tf("odom", pose()))
    with pytest.raises(GlassError, match="does not join 'map' and 'base'"):
        tree.lookup("map", "base", ns(100))


def test_a_reset_is_followed_and_no_pose_lies_halfway_across_it(tree):
    for seconds in (100.7, 100.9):
        drive(tree, seconds, pose(x=-40))
    found = [tree.lookup("odom", "base", ns(seconds))[0, 3] for seconds in (100.58, 100.62, 100.9)]
    assert found == [2, -40, -40]


@pytest.mark.parametrize("speed", [2, 8, 25])
@pytest.mark.parametrize("rate", [1, 10, 200])
def test_a_fast_vehicle_is_followed_without_delay(speed, rate):
    tree = TransformTree()
    for tick in range(8):
        drive(tree, 100 + tick / rate, pose(x=speed * tick / rate))
        tree.lag("odom", "base", 0)
    for ticks in (1.5, 7):
        found = tree.lookup("odom", "base", ns(100 + ticks / rate))[0, 3]
        assert found == pytest.approx(speed * ticks / rate)


def test_a_mount_is_corrected_at_once_but_flung_away_only_if_that_is_repeated(tree):
    def height_after(z):
        tree.add(driver.at(0, "base").tf("laser", pose(z=z)), static=True)
        return tree.lookup("base", "laser", 0)[2, 3]

    assert [height_after(z) for z in (0.4, 400, 400, 0.5)] == [0.4, 0.4, 400, 0.5]


def test_another_parent_takes_over_when_it_is_named_twice(tree):
    for seconds, parent in ((100.6, "odom"), (100.7, "lift")):
        tree.add(driver.at(seconds, "lift").tf("base", pose()))
        assert tree.ancestors("base") == ["base", parent]


def test_a_static_transform_replaces_a_moving_one_that_has_stopped(tree):
    tree.add(driver.at(0, "odom").tf("base", pose(x=9)), static=True)
    assert tree.lookup("odom", "base", ns(100.5))[0, 3] == 2
    assert tree.lookup("odom", "base", ns(102))[0, 3] == 9


def as_bytes(message, **options):
    return bytes(TYPESTORE.serialize_cdr(message, message.__msgtype__, **options))


def test_only_the_links_that_are_asked_about_are_kept_at_their_full_rate(tree):
    tree.lag("odom", "optical", 0)
    message = driver.at(101, "odom").tf("base", pose(x=2, yaw=-3.0))
    message.transforms += driver.tf("wheel", pose()).transforms
    for tick in range(500):
        driver.header.stamp.nanosec = ns(tick / 1000)
        tree.add(as_bytes(message))
    kept = [len(tree.moving("odom", frame)[0].samples) for frame in ("base", "wheel")]
    assert kept == [2 + 500, 10]


@pytest.mark.parametrize("little_endian", [True, False])
def test_bytes_give_the_same_transforms_as_the_message_and_none_if_cut(little_endian):
    reader = TransformReader()
    for second, letter in enumerate("aab"):  # the same layout again, then another of its length
        message = driver.at(second - 1.5, "").tf("/tür", MOUNT)
        for length in range(1, 10):  # every alignment
            driver.at(length, "p" * (length // 2))
            message.transforms += driver.tf(letter * length, pose(length, yaw=second)).transforms
        data = as_bytes(message, little_endian=little_endian)
        assert list(reader.read(data, ())) == list(reader.read(message, ())) != []
    assert not any(list(reader.read(data[:cut], ())) for cut in range(len(data)))
    message.transforms.clear()
    assert not list(reader.read(as_bytes(message), ()))

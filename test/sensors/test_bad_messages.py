"""No single bad message costs the memory or stalls the frames, and real jumps are followed.

A robot looks at a door, drives up to 0.4 m from it without seeing it any more, and waits there.
"""

from copy import copy
from dataclasses import replace
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pytest
from support.doorway import CAMERA_HEIGHT, DOOR_DISTANCE, KnownMask, View, drawn_door
from support.sensor_messages import Driver, ns, pose

from glass_perception.pipeline import Pipeline
from glass_perception.sensors.assembler import FrameAssembler
from glass_perception.sensors.headers import stamp_of
from glass_perception.sensors.topics import Role
from glass_perception.settings.inputs import InputSettings

START, LOOKED, ARRIVED, END = 1e6, 1.0, 2.6, 4.0
RATE, LATENCY = 5, 0.03
MOUNT = pose(z=CAMERA_HEIGHT, optical=True)
DOOR, NO_DOOR = (
    View(view.image[::2, ::2], view.depth[::2, ::2], view.camera.resized(160, 120))
    for view in map(drawn_door, (True, False))
)
NO_DOOR = NO_DOOR._replace(depth=np.full_like(NO_DOOR.depth, np.nan))
driver = Driver()


class Sent(NamedTuple):
    time: float  # of arrival, from the start
    role: Role
    message: Any


def driven(time):
    return float(np.clip(time, LOOKED, ARRIVED)) - LOOKED


def odometry(time, shift=0.0, parent="odom", **error):
    where = pose(x=driven(time)) @ pose(**error)
    return driver.at(START + time + shift, parent).tf("base_link", where)


@cache
def drive(tf_rate=20, tf_delay=0.0):
    sent = [Sent(0, Role.TF_STATIC, driver.at(0, "base_link").tf("optical", MOUNT))]
    for time in np.arange((END + 0.5) * tf_rate) / tf_rate:
        sent.append(Sent(time + tf_delay, Role.TF, odometry(time)))
    for time in np.arange(END * RATE) / RATE:
        view = DOOR if time <= LOOKED else NO_DOOR
        driver.at(START + time)
        sent.append(Sent(time + LATENCY, Role.CAMERA_INFO, driver.info(view.camera)))
        sent.append(Sent(time + LATENCY, Role.DEPTH, driver.depth(view.depth)))
        sent.append(Sent(time + LATENCY, Role.IMAGE, driver.colour(view.image)))
    return tuple(sorted(sent, key=attrgetter("time")))


def restamped(message, shift):
    if hasattr(message, "transforms"):
        return replace(message, transforms=[restamped(each, shift) for each in message.transforms])
    message = copy(message)
    message.header = driver.at(stamp_of(message) / 1e9 + shift, message.header.frame_id).header
    return message


def shifted(sent, roles, shift, since, until=np.inf):
    """With other stamps on what the roles sent between two times."""
    return [
        each._replace(message=restamped(each.message, shift))
        if each.role in roles and since <= each.time < until
        else each
        for each in sent
    ]


def spoiled(sent, kind, rng):
    """With one bad message, at some time after the door was seen."""
    role = {"image": Role.IMAGE, "depth": Role.DEPTH, "info": Role.CAMERA_INFO}.get(
        kind.split()[0], Role.TF
    )
    index = rng.choice([i for i, s in enumerate(sent) if s.role is role and 0.7 < s.time < END - 1])
    good = sent[index].message
    sign = rng.choice([-1, 1])
    size = sign * 10 ** rng.choice([rng.uniform(-0.4, 0.5), rng.uniform(0.5, 6)])
    if kind.endswith("stamp"):
        bad = restamped(good, size)
    elif kind.endswith("frame"):
        bad = replace(good, header=driver.at(stamp_of(good) / 1e9, "rear").header)
    elif kind == "info numbers":
        factor = rng.choice([0, 0.3, 3, 1e6, np.nan])
        bad = replace(good, k=good.k * factor, width=rng.choice([good.width, 7]))
    else:
        time = stamp_of(good.transforms[0]) / 1e9 - START
        error = {str(rng.choice(["x", "y", "z"])): sign + size}
        bad = {
            "tf place": lambda: odometry(time, **error),
            "tf turn": lambda: odometry(time, yaw=sign * rng.uniform(1.5, 3.1)),
            "tf place and time": lambda: odometry(time, size, **error),
            "tf parent": lambda: odometry(time, parent="map", **error),
            "tf as static": lambda: odometry(time, **error),
            "tf mount": lambda: driver.at(0, "base_link").tf("optical", pose(10 * sign + size)),
        }[kind]()
        role = Role.TF_STATIC if kind in ("tf as static", "tf mount") else role
    return [*sent[:index], Sent(sent[index].time, role, bad), *sent[index + 1 :]]


def assembled(sent, live=False, pace=1.0):
    """The captures that come out while messages arrive, as in the node or as in replay."""
    topics = {role: f"/{role.value}" for role in (Role.IMAGE, Role.CAMERA_INFO, Role.DEPTH)}
    assembler, captures = FrameAssembler(InputSettings(), topics), []
    for time, role, message in sent:
        now_ns = ns(time / pace)
        assembler.add(role, message, now_ns)
        captures += filter(None, [assembler.newest(now_ns)]) if live else assembler.ready(now_ns)
    return captures


def times_of(captures):
    return np.round([capture.stamp_ns / 1e9 - START for capture in captures], 3)


def remembered(captures):
    """The last obstacles. Driving 3 m would forget them, so a wild pose does."""
    pipeline = Pipeline(segmenter=KnownMask())
    pipeline.retune(replace(pipeline.settings, forget_after=3.0))
    obstacles = [pipeline.process(capture.decode()) for capture in captures][-1].hazards.obstacles
    return np.unique(obstacles, axis=0)  # points that are equally near come in any order


@cache
def door():
    obstacles = remembered(assembled(drive()))
    assert len(obstacles) > 100 and abs(obstacles[:, 0] - DOOR_DISTANCE).max() < 0.06
    return obstacles


KINDS = [
    *["image stamp", "depth stamp", "info stamp", "tf stamp"],
    *["image frame", "depth frame", "info frame", "info numbers"],
    *["tf place", "tf turn", "tf place and time", "tf parent", "tf as static", "tf mount"],
]


@pytest.mark.parametrize("kind", KINDS)
def test_one_bad_message_spoils_no_frame_and_stops_none_but_its_neighbours(kind, seeds=range(8)):
    for seed in seeds:
        rng = np.random.default_rng([seed, KINDS.index(kind)])
        sent = spoiled(drive(rng.choice([5, 20]), rng.choice([0, 0.15])), kind, rng)
        captures = assembled(sent, live=seed % 2, pace=rng.choice([0.1, 0.1, 1, 2]))
        times = times_of(captures)
        assert 0 <= np.diff(times).min() <= np.diff(times).max() < 0.7, seed
        assert times[-1] == END - 1 / RATE, seed
        located = [each for each in captures if each.odom_from_camera is not None]
        assert len(located) >= END * RATE - 3, seed
        for time, capture in zip(times_of(located), located, strict=True):
            error = abs(capture.odom_from_camera - pose(x=driven(time)) @ MOUNT).max()
            assert error < 0.11, seed  # a missing sample cuts the corner where the robot stops
        if kind.startswith("info"):
            assert {capture.decode().camera for capture in captures} == {DOOR.camera}, seed


@pytest.mark.parametrize("kind", KINDS)
def test_one_bad_message_leaves_the_door_where_it_was(kind, seed=0):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    obstacles = remembered(assembled(spoiled(drive(), kind, rng), live=True))
    np.testing.assert_allclose(np.sort(obstacles, axis=0), np.sort(door(), axis=0), atol=0.03)


@pytest.mark.parametrize(("tf_delay", "pace"), [(0, 1), (0.15, 0.1)])
@pytest.mark.parametrize("shift", [-0.9, 0.9])
def test_a_camera_that_stamps_one_moment_wrongly_loses_only_that_image(shift, tf_delay, pace):
    camera = (Role.IMAGE, Role.DEPTH, Role.CAMERA_INFO)
    captures = assembled(shifted(drive(tf_delay=tf_delay), camera, shift, 3.0, 3.1), pace=pace)
    assert set(times_of(assembled(drive()))) - set(times_of(captures)) == {3.0}
    np.testing.assert_array_equal(remembered(captures), door())


@pytest.mark.parametrize("shift", [-1e4, -0.9, 0.9, 1e4])
def test_a_wrong_stamp_on_tf_does_not_bear_out_a_later_one_on_an_image(shift):
    sent = shifted(drive(tf_delay=0.3), [Role.TF], shift, 1.99, 2.01)
    assert np.diff(times_of(assembled(shifted(sent, [Role.IMAGE], -0.9, 3.0, 3.1)))).min() > 0


@pytest.mark.parametrize("shift", [-0.3, -0.6, 0.6, 1e4, -1e4])
def test_without_tf_one_wrong_stamp_is_dropped_too(shift):
    sent = [each for each in drive() if each.role is not Role.TF]
    times = times_of(assembled(shifted(sent, [Role.IMAGE], shift, 2.0, 2.1)))
    assert list(times) == [tick / RATE for tick in range(round(END * RATE)) if tick != 2 * RATE]


@pytest.mark.parametrize("with_tf", [True, False])
@pytest.mark.parametrize("shift", [-1.5, -1e4, 1e4])
def test_a_clock_that_really_jumps_is_followed_without_losing_an_image(shift, with_tf):
    sent = [each for each in drive() if with_tf or each.role is not Role.TF]
    captures = assembled(shifted(sent, list(Role), shift, 3.0))
    expected = np.arange(END * RATE) / RATE
    np.testing.assert_allclose(times_of(captures), expected + shift * (expected >= 3))
    assert sum("clock" in capture.notices for capture in captures) == (shift < 0)
    if with_tf:
        assert all(capture.odom_from_camera is not None for capture in captures)
        assert len(remembered(captures)) == (0 if shift < 0 else len(door()))


def test_a_camera_whose_clock_alone_steps_back_a_little_keeps_the_memory():
    captures = assembled(shifted(drive(), [Role.IMAGE, Role.DEPTH], -0.9, 2.9))
    assert np.diff(times_of(captures)).min() > 0 and times_of(captures)[-1] == 2.9
    np.testing.assert_array_equal(remembered(captures), door())


@pytest.mark.parametrize("shift", [-1e4, 1e4])
def test_a_camera_that_stays_on_another_clock_than_tf_is_followed_in_the_end(shift):
    captures = assembled(shifted(drive(), [Role.IMAGE, Role.DEPTH], shift, 1.2))
    assert times_of(captures)[-1] == pytest.approx(END - 1 / RATE + shift)
    assert "camera's clock" in captures[-1].notices["odom"]


@pytest.mark.parametrize("role", [Role.IMAGE, Role.TF])
@pytest.mark.parametrize("shift", [-1e4, 1e4])
def test_a_wrong_stamp_on_the_very_first_message_is_got_over(role, shift):
    captures = assembled(shifted(drive(), [role], shift, 0, 0.04))
    assert len(captures) >= END * RATE - 1
    assert all(capture.odom_from_camera is not None for capture in captures[1:])


def test_a_real_reset_of_the_odometry_is_followed():
    sent = [
        each._replace(message=odometry(each.time, y=50))
        if each.role is Role.TF and each.time >= 3
        else each
        for each in drive()
    ]
    assert [capture.odom_from_camera[1, 3] for capture in assembled(sent)] == [0] * 15 + [50] * 5


@pytest.mark.parametrize("with_tf", [True, False])
@pytest.mark.parametrize("pace", [0.1, 1, 5])
def test_images_after_a_pause_of_the_camera_are_all_kept(pace, with_tf):
    paused = [each for each in drive() if each.role is not Role.IMAGE or not 1 < each.time < 3]
    sent = [each for each in paused if with_tf or each.role is not Role.TF]
    assert len(assembled(sent, pace=pace)) == (END - 2) * RATE

"""Each fault is named with its remedy, keeps the safety rules, and passes without a restart."""

import time
from functools import partial
from itertools import count

import pytest
from support.doorway import KnownMask, View, drawn_door
from support.robot import figures, running_node, running_robot
from support.sensor_messages import pose

from glass_perception.errors import NetworkError
from glass_perception.sensors.headers import stamp_of

DOOR = drawn_door()
HALF = View(DOOR.image[::2, ::2], DOOR.depth[::2, ::2], DOOR.camera.resized(160, 120))


class Fallible(KnownMask):
    error = None

    def __call__(self, image, threshold):
        if self.error:
            raise self.error
        return super().__call__(image, threshold)


@pytest.fixture(scope="module")
def network():
    return Fallible()


@pytest.fixture(scope="module")
def field(network):
    with running_robot() as robot, running_node(network, camera_timeout=0.7, max_wait=0.2):
        robot.listen("mask", "obstacles")
        robot.mount()
        yield robot


@pytest.fixture
def robot(field, network):
    """One node for every test, which must see the door before the fault and after it."""
    send = partial(field.send, DOOR, pose())
    field.answer("/glass/obstacles", send, lambda cloud: cloud.width > 0)
    yield field
    network.error = None
    field.answer("/glass/obstacles", send, lambda cloud: cloud.width > 0)


def outcome(robot, text, send, awaited=()):
    """The status during a fault, and the topics that answered the faulty frames."""
    stamps = set()

    def noted():
        stamps.add(stamp := send())
        return stamp

    status = robot.status(text, noted)
    for name in awaited:
        robot.answer(f"/glass/{name}", noted)
    robot.status(text, noted)  # time for an answer that must not come
    heard = {topic: list(map(stamp_of, list(messages))) for topic, messages in robot.heard.items()}
    return status, {topic[7:] for topic in heard if stamps.intersection(heard[topic])}


def test_a_camera_that_stops_is_an_error(robot):
    status = robot.status("No image on /camera/color/image_raw")
    assert status.level == status.ERROR and "check the camera" in status.message


def test_a_covered_lens_means_silence(robot):
    black = DOOR._replace(image=DOOR.image * 0)
    send = partial(robot.send, black, pose())
    robot.status("too poor to find glass in", send)
    status, answered = outcome(robot, "uncover the lens", send)
    assert status.level == status.ERROR and not answered


def test_in_the_dark_remembered_glass_is_still_published(robot):
    send = partial(robot.send, DOOR._replace(image=DOOR.image // 6), pose())
    assert robot.status("image is dark", send)
    assert robot.answer("/glass/obstacles", send).width > 0


@pytest.mark.parametrize("error", [NetworkError("the network gave NaN"), MemoryError("no room")])
def test_a_failed_network_means_silence(robot, network, error):
    network.error = error
    status, answered = outcome(robot, str(error), partial(robot.send, DOOR, pose()))
    assert status.level == status.ERROR and not answered


def test_a_damaged_image_is_skipped_and_counted(robot):
    def send():
        message = robot.driver.at(time.time()).colour(DOOR.image)
        message.height += 1
        robot.publish("/camera/color/image_raw", message)
        return stamp_of(message)

    before = int(figures(robot.status())["skipped_frames"])
    status, answered = outcome(robot, "does not fit", send)
    assert int(figures(status)["skipped_frames"]) > before and not answered


def test_a_new_resolution_needs_its_calibration_before_clouds_come_again(robot):
    uncalibrated = partial(robot.send, HALF._replace(camera=None), pose())
    _, answered = outcome(robot, "describes 320×240 images, not 160×120", uncalibrated, ["mask"])
    assert answered == {"mask"}
    assert robot.answer("/glass/obstacles", partial(robot.send, HALF, pose())).width > 0


def test_depth_that_drops_out_is_a_warning(robot):
    send = partial(robot.send, DOOR._replace(depth=None), pose())
    assert "/camera/depth/image_raw" in robot.status("No depth", send).message
    assert robot.answer("/glass/obstacles", send).width > 0


def test_tf_that_stops_is_a_warning(robot):
    send = partial(robot.send, DOOR)
    assert robot.status("TF from odom to base_link ends", send)
    assert robot.answer("/glass/mask", send) and robot.answer("/glass/obstacles", send)


def test_a_clock_that_jumps_is_followed(robot):
    def send(behind=3600):
        return robot.send(DOOR, pose(), seconds=time.time() - behind)

    jumps = count(10, 10)  # again and again, since a busy machine can miss one passing report
    assert robot.status("jumped back", lambda: send(next(jumps)))
    assert robot.status("use_sim_time", send)
    assert robot.answer("/glass/obstacles", send, lambda cloud: cloud.width > 0)


def test_once_the_faults_have_passed_all_is_well(robot):
    status = robot.status("OK", partial(robot.send, DOOR, pose()))
    assert status.level == status.OK and float(figures(status)["rate_hz"]) > 0

import time
import weakref
from functools import partial
from threading import Event, get_ident

import numpy as np
import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from std_srvs.srv import Trigger
from support.doorway import DOOR_DISTANCE, PANE, KnownMask, drawn_door
from support.robot import LATCHED, figures, running_node, until
from support.sensor_messages import points_of, pose

from glass_perception.messages.outputs import OUTPUTS
from glass_perception.pipeline import Pipeline
from glass_perception.sensors.headers import stamp_of
from glass_perception.sensors.images import decode_colour

DOOR, WALL = drawn_door(), drawn_door(glass=False)


def marks_door(cloud, distance=DOOR_DISTANCE):
    """Not true of every cloud: the first frames may come before their depth is connected."""
    return cloud.width > 0 and np.allclose(points_of(cloud)[:, 2], distance, atol=0.05)


def is_empty(cloud):
    return cloud.width == 0


def set_parameter(robot, name, value):
    request = [Parameter(name, value=value).to_parameter_msg()]
    return robot.call(SetParameters, "/glass/set_parameters", parameters=request).results[0]


def change_state(robot, number):
    assert robot.call(ChangeState, "/glass/change_state", transition=Transition(id=number)).success


def test_with_no_parameters_it_finds_the_camera_and_publishes_everything(robot):
    robot.listen(*OUTPUTS)
    robot.mount()
    send = partial(robot.send, DOOR, pose())
    with running_node(KnownMask()):
        assert "/camera/camera/color/image_raw" in robot.status("Waiting for a camera").message
        status = robot.status("OK", send)
        assert all(robot.answer(f"/glass/{name}", send) for name in OUTPUTS)
        obstacles = robot.answer("/glass/obstacles", send, marks_door)
        panes = robot.answer("/glass/panes", send, lambda array: array.markers[-1].ns == "depth")
    assert status.level == status.OK and figures(status)["device"] == KnownMask.description
    assert figures(status)["depth"] == "/camera/depth/image_raw"
    assert (obstacles.header.frame_id, obstacles.point_step) == ("optical", 12)
    assert len(panes.markers) == 2


def test_without_tf_it_works_frame_by_frame_and_says_so(robot):
    robot.listen("obstacles")
    send = partial(robot.send, DOOR)
    with running_node(KnownMask()):
        robot.answer("/glass/obstacles", send, marks_door)
        status = robot.status("frame by frame", send)
    assert status.level == status.WARN


def test_a_best_effort_camera_that_replaces_a_reliable_one_is_heard(robot):
    robot.listen("mask")
    send = partial(robot.send, DOOR._replace(depth=None, camera=None))
    with running_node(KnownMask()):
        robot.answer("/glass/mask", send)
        robot.unplug()
        robot.qos = qos_profile_sensor_data
        mask = robot.answer("/glass/mask", send)
    assert (decode_colour(mask)[PANE] == 255).all()


def test_compressed_topics_a_latched_calibration_and_a_remap_work(robot):
    robot.listen("obstacles")
    robot.publish("/lens", robot.driver.at(1).info(DOOR.camera), LATCHED)

    def send():
        driver = robot.driver.at(time.time())
        robot.publish("/eye/range/compressedDepth", driver.compressed_depth(DOOR.depth))
        robot.publish("/eye/view/compressed", driver.compressed(DOOR.image[..., ::-1], "png"))
        return stamp_of(driver)

    with running_node(KnownMask(), remaps=["camera_info:=/lens"], image="eye/view/compressed"):
        assert robot.answer("/glass/obstacles", send, marks_door)


def test_a_scan_places_the_pane_without_a_depth_camera(robot):
    robot.listen("panes")
    robot.mount()
    robot.mount("laser", pose(z=0.5))
    angles = np.linspace(-0.7, 0.7, 281)
    ranges = (DOOR_DISTANCE + 3 * (abs(np.tan(angles)) < 0.25)) / np.cos(angles)

    def send():
        robot.publish("/scan", robot.driver.at(time.time(), "laser").scan(ranges, -0.7, 0.005))
        return robot.send(DOOR._replace(depth=None), pose())

    with running_node(KnownMask()):
        panes = robot.answer("/glass/panes", send, lambda array: array.markers[-1].ns == "scan")
    assert [point.z for point in panes.markers[-1].points] == pytest.approx(
        [DOOR_DISTANCE] * len(panes.markers[-1].points), abs=0.05
    )


def test_glass_is_remembered_behind_the_robot_until_it_is_cleared(robot):
    robot.listen("obstacles", "clearing")
    robot.mount()
    look, turn_away = partial(robot.send, DOOR, pose()), partial(robot.send, WALL, pose(yaw=np.pi))
    with running_node(KnownMask()):
        robot.status("OK", look)
        robot.answer("/glass/obstacles", look, marks_door)
        change_state(robot, Transition.TRANSITION_DEACTIVATE)
        assert set_parameter(robot, "camera_timeout", 5.0).successful
        assert set_parameter(robot, "robot_height", 1.2).successful
        change_state(robot, Transition.TRANSITION_ACTIVATE)
        robot.answer("/glass/obstacles", turn_away, partial(marks_door, distance=-DOOR_DISTANCE))
        assert robot.call(Trigger, "/glass/clear").success
        robot.answer(
            "/glass/clearing", turn_away, lambda rays: (points_of(rays)[:, 2] < -1.9).any()
        )
        robot.answer("/glass/obstacles", turn_away, is_empty)


def test_two_cameras_work_in_two_namespaces(robot):
    robot.listen("obstacles", node="/front/glass")
    robot.listen("obstacles", node="/rear/glass")

    def send():
        seconds = time.time()
        robot.send(WALL, camera="/rear/camera", frame="rear", seconds=seconds)
        return robot.send(DOOR, camera="/front/camera", frame="front", seconds=seconds)

    with running_node(KnownMask(), "front"), running_node(KnownMask(), "rear", camera="orbbec"):
        front = robot.answer("/front/glass/obstacles", send, marks_door)
        rear = robot.answer("/rear/glass/obstacles", send)
        assert figures(robot.status(node="rear/glass"))["image"] == "/rear/camera/color/image_raw"
    assert (front.header.frame_id, rear.header.frame_id, rear.width) == ("front", "rear", 0)


def test_frames_that_come_during_inference_give_way_to_the_newest(robot):
    robot.listen("mask")
    free, busy = Event(), Event()

    class Slow(KnownMask):
        def __call__(self, image, threshold):
            busy.set()
            free.wait(300)
            return super().__call__(image, threshold)

    send = partial(robot.send, DOOR._replace(depth=None))
    with running_node(Slow()):
        until(lambda: send() and busy.is_set(), pause=0.05)
        until(lambda: int(figures(robot.status(send=send))["dropped_frames"]) > 0)
        last = send()
        robot.flush()
        for _ in range(2):  # the first report may have been made before the node took the frame
            robot.status()
        free.set()
        until(lambda: len(robot.heard["/glass/mask"]) == 2)
    assert stamp_of(robot.heard["/glass/mask"][1]) == last


def test_max_rate_holds_frames_back_until_it_is_lifted(robot):
    robot.listen("mask")
    send = partial(robot.send, DOOR)
    with running_node(KnownMask(), max_rate=0.001):
        until(lambda: int(figures(robot.status(send=send))["dropped_frames"]) > 0)
        assert int(figures(robot.status())["processed_frames"]) <= 1
        assert set_parameter(robot, "max_rate", 0).successful
        assert robot.answer("/glass/mask", send)


def test_only_outputs_with_a_subscriber_are_made(robot, monkeypatch):
    made = []
    monkeypatch.setattr(
        "glass_perception.ros.node.output_message", lambda _, name, __: made.append(name)
    )
    robot.listen("mask")
    with running_node(KnownMask()):
        until(lambda: robot.send(DOOR) and len(made) > 2, pause=0.05)
    assert set(made) == {"mask"}


def test_a_threshold_changes_at_run_time_but_a_model_does_not(robot):
    robot.listen("mask")
    send = partial(robot.send, DOOR)
    with running_node(KnownMask()):
        assert any(robot.answer("/glass/mask", send).data)
        assert set_parameter(robot, "threshold", 0.9).successful
        assert not any(robot.answer("/glass/mask", send).data)
        assert "threshold must be between" in set_parameter(robot, "threshold", 5).reason
        assert "deactivate it first" in set_parameter(robot, "model", "lgnet-small").reason


def test_the_model_is_loaded_by_the_thread_that_runs_it(robot, monkeypatch):
    threads = set()

    class Watched(Pipeline):
        def __init__(self, *arguments):
            threads.add(get_ident())
            super().__init__(*arguments)

        def process(self, frame):
            threads.add(get_ident())
            return super().process(frame)

    monkeypatch.setattr("glass_perception.ros.node.Pipeline", Watched)
    robot.listen("mask")
    with running_node(KnownMask()):
        robot.answer("/glass/mask", partial(robot.send, DOOR))
    assert len(threads) == 1


def test_deactivating_frees_the_model_and_allows_another(robot, monkeypatch):
    models = weakref.WeakValueDictionary()

    def load(settings, _):
        models[settings.weights] = model = KnownMask()
        return Pipeline(settings, model)

    monkeypatch.setattr("glass_perception.ros.node.Pipeline", load)
    robot.listen("mask")
    with running_node(weights="first"):
        robot.answer("/glass/mask", partial(robot.send, DOOR))
        change_state(robot, Transition.TRANSITION_DEACTIVATE)
        assert not models and robot.status("Not active")
        assert set_parameter(robot, "weights", "second").successful
        change_state(robot, Transition.TRANSITION_ACTIVATE)
        robot.answer("/glass/mask", partial(robot.send, DOOR))
        assert list(models) == ["second"]

"""The package as a user gets it: built by colcon and started by `ros2 launch`."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest
from support.doorway import RealDoor
from support.reference import ROOT
from support.workspace import DETECT, launch_command

WHY = "needs a ROS 2 install: launch_pytest, cv_bridge and sensor_msgs_py have no wheels"
launch_pytest = pytest.importorskip("launch_pytest", reason=WHY)
launch = pytest.importorskip("launch.actions", reason=WHY)
cv_bridge = pytest.importorskip("cv_bridge", reason=WHY)
point_cloud2 = pytest.importorskip("sensor_msgs_py.point_cloud2", reason=WHY)


@pytest.fixture(scope="module")
def ros2_launch(tmp_path_factory):
    return [*launch_command(tmp_path_factory.getbasetemp()), *DETECT]


@pytest.fixture
def detector(ros2_launch):
    # In a process group of its own, as in a terminal.
    command = ["setsid", *ros2_launch, "namespace:=front", "camera:=orbbec", "device:=cpu"]
    return launch.ExecuteProcess(cmd=command, output="screen", cached_output=True)


@launch_pytest.fixture
def description(detector):
    from launch import LaunchDescription

    return LaunchDescription([detector, launch_pytest.actions.ReadyToTest()])


@pytest.mark.launch(fixture=description)
def test_the_launched_node_finds_a_real_door_and_stops_on_ctrl_c(
    data, detector, launch_context, robot
):
    door = RealDoor(data)
    robot.listen("mask", "depth", "points", "obstacles", node="/front/glass")
    robot.status("Waiting for /front/camera/color/image_raw", node="front/glass", timeout=120)
    send = partial(robot.send, door.view, camera="/front/camera")
    answer = partial(robot.answer, send=send, timeout=60, pause=0.3)

    cloud = answer("/front/glass/points", accept=lambda cloud: cloud.width > 200_000)
    points = point_cloud2.read_points(cloud)
    assert cloud.header.frame_id == "optical" and points["glass"].any()
    assert door.share_found(np.column_stack([points[axis] for axis in "xyz"])) > 0.9

    obstacles = answer("/front/glass/obstacles", accept=lambda cloud: cloud.width > 100)
    offsets = point_cloud2.read_points_numpy(obstacles) @ door.normal - door.distance
    assert np.median(abs(offsets)) < 0.2

    bridge = cv_bridge.CvBridge()
    assert (bridge.imgmsg_to_cv2(answer("/front/glass/mask"), "mono8")[door.mask] > 0).mean() > 0.8
    depth = bridge.imgmsg_to_cv2(answer("/front/glass/depth"), "32FC1")
    assert np.nanmedian(depth[door.mask]) == pytest.approx(door.distance, abs=0.2)

    os.killpg(detector.process_details["pid"], signal.SIGINT)
    launch_pytest.tools.wait_for_exit_sync(launch_context, detector, timeout=20)
    output = detector.get_stdout() + detector.get_stderr()
    assert detector.return_code == 0 and "process has finished cleanly" in output
    assert "Traceback" not in output


def test_two_launches_with_given_weights_serve_a_camera_each(ros2_launch, data, robot, tmp_path):
    [shipped] = (ROOT / "glass_perception").rglob("*.safetensors")
    weights = shutil.copy(shipped, tmp_path / "our weights.safetensors")
    door, names = RealDoor(data), ("front", "rear")
    with ExitStack() as stack:
        for name in names:
            arguments = [f"namespace:={name}", f"image:=/{name}/color/image_raw"]
            command = [*ros2_launch, *arguments, f"weights:={weights}"]
            process = stack.enter_context(subprocess.Popen(command, start_new_session=True))
            stack.callback(os.killpg, process.pid, signal.SIGINT)
            robot.listen("obstacles", node=f"/{name}/glass")
        for name in names:
            robot.status(f"Waiting for /{name}/color/image_raw", node=f"{name}/glass", timeout=120)
            send = partial(robot.send, door.view, camera=f"/{name}", frame=name)
            topic = f"/{name}/glass/obstacles"
            robot.answer(topic, send, lambda cloud: cloud.width > 100, 60, pause=0.3)
        for name in names:
            frames = {cloud.header.frame_id for cloud in robot.heard[f"/{name}/glass/obstacles"]}
            assert frames == {name}


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("camera:=kinect", "camera must be one of"),
        ("weights:=nowhere.safetensors", "there is no file nowhere.safetensors"),
        ("params_file:=nowhere.yaml", "nowhere.yaml does not exist"),
    ],
)
def test_a_failed_start_fails_the_launch(ros2_launch, argument, cause):
    launched = subprocess.run([*ros2_launch, argument], capture_output=True, text=True, timeout=60)
    assert launched.returncode != 0 and cause in launched.stdout + launched.stderr

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from support.bags import recording, write_ros2
from support.commands import command
from support.doorway import drawn_door
from support.reference import ROOT

import glass_perception
from glass_perception.cli.main import build_parser
from glass_perception.cli.options import read_settings
from glass_perception.models.catalogue import MODELS
from glass_perception.settings import Settings

LINES = Path(__file__).with_name("commands.txt").read_text().splitlines()
COMMANDS = [line.removeprefix("glass-perception ") for line in LINES if line.startswith("glass-")]
LAUNCH_ARGUMENTS = (
    "model weights device camera image depth camera_info scan use_sim_time params_file namespace"
    " rviz demo"
)
RESULTS = ("mask.png", "boundary.png", "overlay.jpg")
# Those that take a moment, and what they write. The others' kinds have tests in cli/ and training/.
CHEAP = {
    "detect photo.jpg more_photos/ --out out/photos": [
        f"out/photos/{stem}_{kind}" for stem in ("photo", "a") for kind in RESULTS
    ],
    "detect image/ --depth depth/ --camera camera.yaml --out out/rgbd": [
        f"out/rgbd/a_{kind}" for kind in (*RESULTS, "depth.png", "cloud.ply", "panes.json")
    ],
    "replay my_bag --out out/mine": [
        "out/mine/report.html",
        "out/mine/report.json",
        "out/mine/bag/metadata.yaml",
    ],
    "replay my_bag --out sampled --rate 0.5 --export my_building": [
        "my_building/image/*.png",
        "my_building/mask/*.png",
    ],
    "eval mine --reliability out/reliability.png": ["out/reliability.png"],
}


@pytest.fixture
def users_folder(tmp_path, monkeypatch, released):
    """The files that the commands name."""
    monkeypatch.chdir(tmp_path)
    image, depth, _ = drawn_door()
    pictures = dict.fromkeys(["photo.jpg", "more_photos/a.png", "image/a.png"], image) | {
        "depth/a.png": (depth * 1000).astype(np.uint16),
        "mine/image/a.png": image,
        "mine/mask/a.png": image[..., 2] == 255,
    }
    for name, pixels in pictures.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(name)
    Path("camera.yaml").write_text(
        "{image_width: 320, image_height: 240,"
        " camera_matrix: {rows: 3, cols: 3, data: [200, 0, 160, 0, 200, 120, 0, 0, 1]}}"
    )
    write_ros2(Path("my_bag"), recording(count=2))
    Path("runs/mine").mkdir(parents=True)
    shutil.copy(released / "model.safetensors", "runs/mine")
    return tmp_path


@pytest.mark.parametrize("line", COMMANDS, ids=lambda line: line[:60])
def test_each_command_parses(line):
    options = build_parser().parse_args(line.split())
    assert options.command == line.split()[0]
    assert read_settings(options, Settings).model in ("", *MODELS)


def test_each_command_keeps_its_options(released, capsys):
    for name, options in yaml.safe_load((released / "options.yaml").read_bytes()).items():
        with pytest.raises(SystemExit):
            command(name, "--help")
        assert set(options.split()) <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))


@pytest.mark.parametrize("line", CHEAP)
def test_the_cheap_commands_write_their_files(users_folder, line):
    assert line in COMMANDS
    assert command(*line.split()) == 0
    assert [name for name in CHEAP[line] if not any(users_folder.glob(name))] == []


def test_eval_gives_its_scores_for_a_checkpoint(users_folder, capsys):
    (line,) = (line for line in COMMANDS if line.startswith("eval") and "--json" in line)
    assert command(*line.split()) == 0
    scores = json.loads(capsys.readouterr().out)
    assert {"per_image", "pooled", "false_glass", "calibration_error", "datasets"} <= scores.keys()
    assert 0 <= scores["per_image"]["iou"] <= 1


def test_the_python_interface_keeps_its_names(users_folder):
    names = (
        "Camera Frame GlassError Pane Pipeline Result Settings read_camera read_depth read_image"
    )
    assert set(names.split()) <= set(glass_perception.__all__)
    from glass_perception import Frame, Pipeline, read_camera, read_depth, read_image

    frame = Frame(read_image("photo.jpg"), read_depth("depth/a.png"), read_camera("camera.yaml"))
    result = Pipeline().process(frame)
    for name in ("mask", "boundary", "confidence", "overlay", "depth"):
        assert getattr(result, name).shape[:2] == (240, 320)
    assert result.cloud.dtype.names == ("x", "y", "z", "rgb", "glass")


@pytest.mark.parametrize(
    "name",
    [
        "glass.yaml",
        "large_messages.xml",
        "nav2/local_costmap.yaml",
        "nav2/global_costmap.yaml",
        "nav2/collision_monitor.yaml",
        "nav2/two_cameras.yaml",
    ],
)
def test_the_files_that_users_name_are_where_they_were(name):
    assert (ROOT / "config" / name).is_file()


def test_the_launch_file_takes_its_arguments(monkeypatch):
    why = "needs a ROS 2 install: launch has no wheel"
    pytest.importorskip("launch_ros", reason=why)
    from launch.launch_description_sources import get_launch_description_from_python_launch_file

    monkeypatch.setattr("ament_index_python.packages.get_package_share_directory", lambda _: ROOT)
    file = ROOT / "launch" / "detect.launch.py"
    arguments = get_launch_description_from_python_launch_file(str(file)).get_launch_arguments()
    shown = set(re.findall(r"(\w+):=", " ".join(LINES)))
    assert shown | set(LAUNCH_ARGUMENTS.split()) <= {argument.name for argument in arguments}

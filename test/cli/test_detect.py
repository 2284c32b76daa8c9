import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support.commands import command
from support.doorway import RealDoor, drawn_door

from glass_perception.sensors.files import read_depth

# Leaves 400 MB once the network is loaded, however much its libraries have mapped.
SHORT_OF_MEMORY = """
import resource, sys, psutil
from glass_perception import Pipeline
from glass_perception.cli.main import main

def limited(*arguments, load=Pipeline.__init__):
    load(*arguments)
    limit = psutil.Process().memory_info().vms + 400 * 10**6
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))

Pipeline.__init__ = limited
sys.exit(main())
"""


def picture(path):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(drawn_door().image).save(path)
    return path


def flat_depth(folder):
    """The options that put all of a `picture` 1 m away."""
    camera, depth = folder / "camera.yaml", folder / "depth.png"
    camera.write_text(
        "{width: 320, height: 240, k: [200, 0, 160, 0, 200, 120, 0, 0, 1],"
        " p: [100, 0, 160, 0, 0, 100, 120, 0, 0, 0, 1, 0]}"
    )
    Image.fromarray(np.full((240, 320), 1000, np.uint16)).save(depth)
    return ["--depth", depth, "--camera", camera]


def test_a_real_door_is_filled_into_depth_and_cloud(data, tmp_path):
    source, door = data / "realsense", RealDoor(data)
    depth = ["--depth", source / "depth", "--camera", source / "camera.yaml"]
    assert command("detect", source / "image" / "30.jpg", *depth, "--out", tmp_path) == 0

    mask = np.asarray(Image.open(tmp_path / "30_mask.png"))
    assert np.unique(mask).tolist() == [0, 255]
    assert mask[door.mask].mean() > 0.9 * 255
    points = door.view.camera.rays * read_depth(tmp_path / "30_depth.png")[..., None]
    assert door.share_found(points.reshape(-1, 3)) >= 0.9

    header, _, body = (tmp_path / "30_cloud.ply").read_bytes().partition(b"end_header\n")
    vertices = np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "u1", 3), ("glass", "u1")])
    assert f"element vertex {len(vertices)}\n".encode() in header
    assert door.share_found(vertices["xyz"]) >= 0.9
    assert np.array_equal(vertices["rgb"], door.view.image[np.isfinite(points[..., 2])])

    panes = json.loads((tmp_path / "30_panes.json").read_text())["panes"]
    assert min(abs(pane["distance_m"] - door.distance) for pane in panes) < 0.1


def test_show_is_refused_without_a_display(tmp_path, monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    depth = ["--depth", "depth.png", "--camera", "camera.yaml"]
    assert command("detect", picture(tmp_path / "a.png"), *depth, "--show", "--out", tmp_path) == 1
    assert "needs a display" in capsys.readouterr().err


def test_open3d_reads_the_cloud(data, tmp_path):
    open3d = pytest.importorskip("open3d")
    source = data / "realsense"
    depth = ["--depth", source / "depth" / "30.png", "--camera", source / "camera.yaml"]
    assert command("detect", source / "image" / "30.jpg", *depth, "--out", tmp_path) == 0
    cloud = open3d.io.read_point_cloud(str(tmp_path / "30_cloud.ply"))
    assert cloud.has_colors()
    assert RealDoor(data).share_found(np.asarray(cloud.points)) >= 0.9


@pytest.mark.parametrize(("options", "focal_length"), [([], 200), (["--rectified"], 100)])
def test_rectified_images_are_placed_by_the_projection_matrix(tmp_path, options, focal_length):
    arguments = [picture(tmp_path / "a.png"), *flat_depth(tmp_path), *options]
    assert command("detect", *arguments, "--out", tmp_path) == 0
    body = (tmp_path / "a_cloud.ply").read_bytes().partition(b"end_header\n")[2]
    assert np.frombuffer(body, "<f4", 3) == pytest.approx(
        [-160 / focal_length, -120 / focal_length, 1]
    )


def test_one_bad_file_does_not_cost_the_others(tmp_path, caplog):
    picture(tmp_path / "in" / "b.1 ü.PNG")
    (tmp_path / "in" / "a.jpg").write_text("no image")
    assert command("detect", tmp_path / "in", "--out", tmp_path / "out") == 1
    assert "a.jpg" in caplog.text
    written = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert written == ["b.1 ü_boundary.png", "b.1 ü_mask.png", "b.1 ü_overlay.jpg"]


def test_a_photo_too_large_for_the_memory_does_not_cost_the_others(tmp_path):
    with Image.open(picture(tmp_path / "in" / "b.png")) as small:
        small.resize((8000, 6000), Image.Resampling.NEAREST).save(tmp_path / "in" / "a.jpg")
    arguments = ["detect", tmp_path / "in", "--device", "cpu", "--out", tmp_path / "out"]
    ended = subprocess.run(
        [sys.executable, "-c", SHORT_OF_MEMORY, *arguments], capture_output=True, text=True
    )
    assert ended.returncode == 1
    assert "a.jpg: out of memory" in ended.stderr and "Traceback" not in ended.stderr
    assert [path.name[0] for path in (tmp_path / "out").iterdir()] == ["b"] * 3


def test_a_full_disk_leaves_no_part_of_a_result(tmp_path, capsys, full_disk):
    arguments = [picture(tmp_path / "a.png"), *flat_depth(tmp_path), "--out", tmp_path / "out"]
    with full_disk(500_000):  # room for each file but the cloud
        assert command("detect", *arguments) == 1
    assert f"File too large: '{tmp_path}/out/a_cloud.ply'" in capsys.readouterr().err
    assert not list((tmp_path / "out").iterdir())


def test_existing_files_are_kept_unless_asked(tmp_path):
    image = picture(tmp_path / "a.png")
    (tmp_path / "a_mask.png").write_text("my own label")
    assert command("detect", image, "--out", tmp_path) == 1
    assert (tmp_path / "a_mask.png").read_text() == "my own label"
    assert command("detect", image, "--out", tmp_path, "--overwrite") == 0
    assert Image.open(tmp_path / "a_mask.png").size == (320, 240)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["one", "two"], "same stem"),
        (["nowhere"], "no file or folder"),
        (["one", "--depth", "two"], "--camera"),
        (["one", "--depth", "other", "--camera", "c.yaml"], "no depth of the same stem"),
        (["one", "--model", "lgnet-base"], "needs `weights`"),
        (["one", "--threshold", "50"], "threshold must be between"),
    ],
)
def test_mistakes_are_named_before_any_work(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    picture(tmp_path / "one" / "a.png")
    shutil.copytree("one", "two")
    picture(tmp_path / "other" / "b.png")
    assert command("detect", *arguments, "--out", "out") == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("out/*"))

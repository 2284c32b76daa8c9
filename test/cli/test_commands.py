import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support.commands import command, copy_samples

from glass_perception.inference.segmenter import NetworkSegmenter
from glass_perception.settings.network import NetworkSettings


def test_help_imports_nothing_heavy():
    run = [sys.executable, "-X", "importtime", "-m", "glass_perception.cli", "--help"]
    helped = subprocess.run(run, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in helped.stderr.splitlines()}
    assert "detect" in helped.stdout
    assert not imported & {"numpy", "torch", "cv2"}


def test_models_have_the_papers_sizes(capsys):
    assert command("models", "--json") == 0
    sizes = {row["name"]: row["parameters"] for row in json.loads(capsys.readouterr().out)}
    for name, millions in {"lgnet-large": 450, "lgnet-base": 206, "lgnet-small": 117}.items():
        assert sizes[name] == pytest.approx(millions * 1e6, rel=0.01)
    assert sizes["vggt-glass"] == pytest.approx(684e6, rel=0.02)


def test_the_shipped_model_finds_windows_and_leaves_rooms_alone(data, tmp_path, capsys):
    rooms = copy_samples(data / "nyu_no_glass" / "test", tmp_path / "rooms", 8)
    windows = copy_samples(data / "curtain_wall" / "train", tmp_path / "windows", 3)
    diagram = tmp_path / "reliability.png"
    assert command("eval", rooms, windows, "--json", "--reliability", diagram) == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["images"], scores["images_without_glass"]) == (11, 8)
    assert scores["datasets"][str(rooms)]["false_glass"] < 0.01
    assert scores["datasets"][str(windows)]["per_image"]["iou"] > 0.8
    assert Image.open(diagram).width > 500


def test_fine_tuning_learns_a_users_own_labels(data, tmp_path, capsys):
    mine = copy_samples(data / "curtain_wall" / "train", tmp_path / "mine", 1)
    (mask,) = (mine / "mask").iterdir()
    Image.new("L", Image.open(mask).size).save(mask)  # this user says that it is no glass
    options = ["--fine-tune", "--validation", mine, "--batch-size", 2, "--out", tmp_path]
    assert command("train", mine, *options) == 0
    called = []
    for weights in ("", tmp_path / "model.safetensors"):
        assert command("eval", mine, "--json", "--weights", weights) == 0
        called.append(json.loads(capsys.readouterr().out)["false_glass"])
    assert called[1] < 0.7 * called[0]


def test_the_exported_model_gives_the_pipelines_confidence(data, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    assert command("export", "--out", tmp_path / "lite.onnx") == 0
    image = np.array(Image.open(data / "realsense" / "image" / "30.jpg").resize((448, 336)))
    session = onnxruntime.InferenceSession(tmp_path / "lite.onnx")
    (logits,) = session.run(["logits"], {"image": np.float32(image.transpose(2, 0, 1)[None] / 255)})
    logits = np.array(Image.fromarray(logits[0, 0]).resize((448, 336), Image.Resampling.BILINEAR))
    expected = NetworkSegmenter(NetworkSettings(precision="float32"))(image, 0.5).confidence
    np.testing.assert_allclose(255 / (1 + np.exp(-logits)), expected, atol=1)


def test_every_missing_extra_is_named_at_once(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("glass_perception.cli.options.find_spec", lambda module: None)
    assert command("export", "--out", tmp_path) == 1
    assert "pip install onnxscript onnxruntime" in capsys.readouterr().err


def test_bench_reports_every_stage(monkeypatch, capsys):
    monkeypatch.setattr("glass_perception.evaluation.benchmark.NETWORK_SECONDS", 0)
    assert command("bench", "--json", "--frames", 2, "--width", 160, "--height", 120) == 0
    figures = json.loads(capsys.readouterr().out)
    assert min(figures["plain_ms"], figures["tuned_ms"], figures["memory_mb"]) > 0
    assert {"decode", "segment", "messages", "frame"} <= figures["stages"].keys()
    assert figures["gflop"] == pytest.approx(46, rel=0.05)  # 43.9 of them in the backbone
    assert not figures["random_weights"]


def test_a_full_disk_leaves_no_part_of_a_rendered_data_set(tmp_path, capsys, full_disk):
    with full_disk(100):
        assert command("render", "--count", 1, "--out", tmp_path / "set") == 1
    assert f"File too large: '{tmp_path}/set'" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())

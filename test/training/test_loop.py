import json
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from support.commands import command
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from glass_perception.models.checkpoint import load_model

TRAIN = ["-m", "glass_perception.cli", "train"]


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    """A small run of lite on drawn pictures, in which the blue rectangle is glass."""
    folder, random = tmp_path_factory.mktemp("drawn"), np.random.default_rng(0)
    for kind in ("image", "mask"):
        (folder / kind).mkdir()
    for number in range(5):
        image, mask = random.integers(120, size=(60, 80, 3), dtype="u1"), np.zeros((60, 80), "u1")
        mask[5 * number : 40, 8 * number : 60] = 255
        image[..., 2] |= mask
        Image.fromarray(image).save(folder / "image" / f"{number}.png")
        Image.fromarray(mask).save(folder / "mask" / f"{number}.png")
    (folder / "small.json").write_text(json.dumps({"height": 56, "width": 56, "channels": 16}))
    options = ["--config", folder / "small.json", "--cache", folder / "cache", "--device", "cpu"]
    return [
        *map(str, [folder, *options]),
        "--batch-size",
        "2",
        "--epochs",
        "30",
        "--save-every",
        "7",
    ]


def python(*arguments, **options):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=environment | options,
        stderr=subprocess.PIPE,
        text=True,
    )


def finished(process):
    log = process.communicate(timeout=300)[1]
    assert process.returncode == 0, log
    return log


def last_iou(log):
    return float(log.rpartition("validation iou ")[2].split()[0])


def test_a_killed_run_resumes_to_the_same_weights(arguments, tmp_path, capsys):
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    assert last_iou(finished(python(*TRAIN, *arguments, "--out", whole))) > 0.7
    curves = EventAccumulator(str(whole / "logs")).Reload()
    assert [point.step for point in curves.Scalars("learning_rate")] == list(range(1, 61))
    assert curves.Scalars("validation/iou")[-1].value > 0.7
    assert load_model(weights=str(whole / "model.safetensors")).temperature != 1

    with python(*TRAIN, *arguments, "--out", killed) as process:
        while not (killed / "progress.pt").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not (killed / "model.safetensors").exists()
    assert command("train", *arguments, "--out", killed, "--learning-rate", 0.5) == 1
    assert "unfinished run with another learning_rate" in capsys.readouterr().err

    assert "resuming after step" in finished(python(*TRAIN, *arguments, "--out", killed))
    weights = [load_file(out / "model.safetensors") for out in (whole, killed)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_two_processes_train_under_accelerate(arguments, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2]
    launch += ["--main_process_ip", "127.0.0.1", "--main_process_port", port]
    log = finished(python(*launch, *TRAIN, *arguments, "--out", tmp_path))
    assert "2 processes" in log
    assert last_iou(log) > 0.7


def test_an_adapted_backbone_learns_and_is_stored(arguments, tmp_path):
    config = tmp_path / "adapted.json"
    config.write_text(json.dumps({"height": 56, "width": 56, "channels": 16, "lora_rank": 2}))
    log = finished(python(*TRAIN, *arguments, "--config", config, "--out", tmp_path))
    assert last_iou(log) > 0.7
    state = load_model(weights=str(tmp_path / "model.safetensors")).network.state_dict()
    assert state["backbone.blocks.0.attn.qkv.up"].any()


def test_fine_tuning_on_few_images_keeps_the_statistics_of_batch_norms(arguments, tmp_path):
    first, second = (tmp_path / name / "model.safetensors" for name in ("first", "second"))
    assert command("train", *arguments, "--epochs", 1, "--out", first.parent) == 0
    tuning = ["--epochs", 3, "--weights", first, "--out", second.parent]
    assert command("train", *arguments, *tuning) == 0
    before, after = load_file(first), load_file(second)
    norm = "head.summarise.1"
    assert before[f"{norm}.running_mean"].any()
    assert torch.equal(before[f"{norm}.running_mean"], after[f"{norm}.running_mean"])
    assert not torch.equal(before[f"{norm}.weight"], after[f"{norm}.weight"])


def test_a_finished_model_is_not_overwritten(arguments, tmp_path, capsys):
    (tmp_path / "model.safetensors").write_text("precious")
    assert command("train", *arguments, "--out", tmp_path) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert (tmp_path / "model.safetensors").read_text() == "precious"


@pytest.mark.parametrize(
    ("room", "options", "name"),
    [
        (3_000, ["--cache", "empty"], "empty/lite/"),
        (3_000, ["--save-every", 1000], "out/logs/events"),
        (50_000, ["--save-every", 1], "out/progress.pt"),
        (50_000, ["--epochs", 1], "out/model.safetensors"),
    ],
)
@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_full_disk_is_named_with_the_file_that_did_not_fit(
    arguments, tmp_path, monkeypatch, capsys, full_disk, room, options, name
):
    monkeypatch.chdir(tmp_path)
    assert command("train", *arguments, "--epochs", 1, "--out", "first") == 0  # fills the cache
    with full_disk(room):
        assert command("train", *arguments, *options, "--out", "out") == 1
    said = capsys.readouterr().err.splitlines()[-1]
    assert name in said and "File too large" in said
    assert {path.name for path in tmp_path.glob("out/*")} <= {"logs"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"channels": "64"}', 'channels must be a whole number, not "64"'),
        ('{"channels": null}', "channels must be a whole number, not null"),
        ("null", "config.json is no JSON object"),
        ("channels: 64", "config.json is no JSON object"),
    ],
)
def test_a_mistake_in_the_config_is_named(arguments, tmp_path, capsys, text, cause):
    (tmp_path / "config.json").write_text(text)
    assert (
        command("train", *arguments, "--config", tmp_path / "config.json", "--out", tmp_path) == 1
    )
    assert cause in capsys.readouterr().err

"""A few steps of each family on a GPU, in each precision."""

import json
import subprocess
import sys
from dataclasses import asdict

import pytest
import torch
from support import lgnet, vggt
from support.commands import copy_samples
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from glass_perception.evaluation.datasets import find_samples
from glass_perception.inference.segmenter import NetworkSegmenter
from glass_perception.settings.network import NetworkSettings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

STEPS = 20
CASES = {
    "lite": ("lite", {}),
    "lite-lora": ("lite", {"lora_rank": 4}),
    "lgnet": ("lgnet-small", asdict(lgnet.REDUCED)),
    "vggt-glass": ("vggt-glass", asdict(vggt.REDUCED) | {"recompute": True}),
}


def losses(run):
    log = EventAccumulator(str(run / "logs")).Reload()
    terms = [log.Scalars(tag) for tag in log.Tags()["scalars"] if tag.startswith("loss/")]
    return [sum(term.value for term in step) for step in zip(*terms, strict=True)]


@pytest.mark.parametrize("precision", ["auto", "float16", "float32"])
@pytest.mark.parametrize("case", CASES)
def test_the_loss_falls_and_the_checkpoint_runs_on_a_cpu(data, tmp_path, case, precision):
    name, config = CASES[case]
    photos = copy_samples(data / "open_doors" / "train", tmp_path / "photos", 4)
    (tmp_path / "config.json").write_text(json.dumps(config))
    start = ["--model", name, "--from-scratch", "--config", tmp_path / "config.json"]
    if name == "vggt-glass":
        start += ["--backbone", vggt.write_backbone(tmp_path)]
    recipe = ["--epochs", STEPS, "--learning-rate", 0.002, "--batch-size", 4, "--save-every", 10]
    where = ["--device", "cuda", "--precision", precision, "--out", tmp_path / "run"]
    arguments = ["train", photos, "--validation", photos, *start, *recipe, *where]
    # accelerate keeps one device and precision for the life of a process.
    subprocess.run([sys.executable, "-m", "glass_perception.cli", *map(str, arguments)], check=True)

    steps = losses(tmp_path / "run")
    assert len(steps) == STEPS
    assert sum(steps[-3:]) < 0.9 * sum(steps[:3])
    weights = str(tmp_path / "run" / "model.safetensors")
    image = find_samples([photos], "train")[0].load().image
    on_gpu, on_cpu = (
        NetworkSegmenter(NetworkSettings(weights=weights, device=device))(image, 0.5).mask
        for device in ("cuda", "cpu")
    )
    assert (on_gpu == on_cpu).mean() >= 0.98

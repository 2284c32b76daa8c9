"""Training the default model: on fresh views if its backbone learns, else on cached features."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from glass_perception.arrays import Pixels
from glass_perception.evaluation.datasets import Sample
from glass_perception.inference.device import autocast, fast_precisions
from glass_perception.models.blocks.boundary import mask_edge
from glass_perception.models.lite.network import Lite
from glass_perception.storage import write_array, write_files
from glass_perception.training.augment import GLASS, UNKNOWN, fitted, robot_view, source_view
from glass_perception.training.losses import cross_entropy, iou_loss
from glass_perception.training.objective import Example, Objective, Recipe

VIEWS_WANTED = 300  # a small data set gets more cached views of each image
FEWEST_VIEWS, MOST_VIEWS = 3, 8
PLAIN_SHARE = 0.15  # of fresh views, which show the image as it is
REGLAZED_SHARE = 0.15  # of the other fresh views
ROOM_GLASS = 0.1  # the most glass in an image that may be put behind another's panes
BACKBONE_RATE = 0.8  # of the head's


class LiteObjective(Objective):
    recipe = Recipe(
        epochs=12,
        batch_size=8,
        learning_rate=1e-3,
        weight_decay=0.05,
        warmup_steps=60,
        max_gradient_norm=1.0,
    )
    network: Lite

    def prepare(self, samples: Sequence[Sample]) -> None:
        self.size = self.network.input_size[::-1]
        count = min(max(math.ceil(VIEWS_WANTED / len(samples)), FEWEST_VIEWS), MOST_VIEWS)
        self.sources: dict[Sample, Path] = {}
        self.encoded: dict[Sample, list[Path]] = {}
        self.rooms: list[Path] = []
        for sample in tqdm(dict.fromkeys(samples), "caching", disable=None):
            source = self.sources[sample] = self._source(sample)
            if not self.network.config.lora_rank:
                self.encoded[sample] = [self._features(source, number) for number in range(count)]
            elif np.mean(np.load(source)[..., 3] == GLASS) < ROOM_GLASS:
                self.rooms.append(source)

    def _source(self, sample: Sample) -> Path:
        """The image and its label, decoded and shrunk once."""
        path = self.workspace.cache / "lite" / f"{_hashed(sample.digest(), self.size)}.npy"
        if not path.exists():
            write_array(path, source_view(sample.load(), self.size))
        return path

    @torch.no_grad()
    def _features(self, source: Path, number: int) -> Path:
        """Named after all that they are made from, so that new images leave old ones valid."""
        seed = self.workspace.seed if number else 0
        name = _hashed(source.stem, self.network.config.layers, number, seed)
        path, device = source.with_name(f"{name}.safetensors"), self.workspace.device
        if not path.exists():
            stacked, random = np.load(source), np.random.default_rng(int(name, 16))
            view = torch.from_numpy(
                robot_view(stacked, [], self.size, random) if number else fitted(stacked, self.size)
            )
            with autocast(device, fast_precisions(device)[0]):
                tokens = self.network.encode(_pixels(view[None].to(device)))
            write_files({path: save({"tokens": tokens[0].half().cpu(), "view": view})})
        return path

    def example(self, sample: Sample, random: np.random.Generator) -> Example:
        if cached := self.encoded.get(sample):
            return load_file(cached[random.integers(len(cached))])
        return {"view": torch.from_numpy(self._fresh_view(np.load(self.sources[sample]), random))}

    def _fresh_view(self, source: Pixels, random: np.random.Generator) -> Pixels:
        if random.random() < PLAIN_SHARE:
            return fitted(source, self.size)
        rooms = []
        if self.rooms and random.random() < REGLAZED_SHARE:
            rooms = [
                np.load(self.rooms[index]) for index in random.integers(len(self.rooms), size=2)
            ]
        return robot_view(source, rooms, self.size, random)

    def forward(self, batch: Example) -> dict[str, Tensor]:
        pixels = _pixels(batch["view"])
        tokens = batch["tokens"].float() if "tokens" in batch else self.network.encode(pixels)
        fine, coarse = self.network.decode(tokens, pixels)
        label = batch["view"][:, None, ..., 3]
        glass, known = (label == GLASS).float(), (label != UNKNOWN).float()
        fine_glass, fine_known = _shrunk(glass, fine), _shrunk(known, fine)
        near_edge = mask_edge((fine_glass > 0.5).float(), reach=2)
        return {
            "mask": cross_entropy(fine, fine_glass, fine_known),
            "overlap": 0.5 * iou_loss(fine, fine_glass, fine_known),
            "boundary": 0.5 * cross_entropy(fine, fine_glass, fine_known * near_edge),
            "coarse": 0.3 * cross_entropy(coarse, _shrunk(glass, coarse), _shrunk(known, coarse)),
        }

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        trained = [p for p in self.network.backbone.parameters() if p.requires_grad]
        return [
            {"params": list(self.network.head.parameters()), "lr": learning_rate},
            {"params": trained, "lr": BACKBONE_RATE * learning_rate},
        ]


def _hashed(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _pixels(views: Tensor) -> Tensor:
    return views[..., :3].permute(0, 3, 1, 2) / 255


def _shrunk(labels: Tensor, logits: Tensor) -> Tensor:
    return functional.adaptive_avg_pool2d(labels, (logits.shape[2], logits.shape[3]))

"""An image in, its glass out. Everything between runs on the network's device."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from glass_perception.arrays import Pixels
from glass_perception.errors import NetworkError
from glass_perception.frame import Segmentation
from glass_perception.inference.device import choose_device
from glass_perception.inference.threads import Courtesy, limit_threads
from glass_perception.inference.tuning import tune
from glass_perception.models.blocks.boundary import mask_edge
from glass_perception.models.checkpoint import Model, load_model
from glass_perception.settings.network import NetworkSettings


def as_batch(image: Pixels, device: torch.device) -> Tensor:
    """H×W×3 as 1×3×H×W."""
    return (
        torch.from_numpy(np.require(image, requirements=["C", "W"]))[None]
        .to(device)
        .permute(0, 3, 1, 2)
    )


def at_size(logits: Tensor, size: tuple[int, ...]) -> Tensor:
    resized: Tensor = functional.interpolate(logits.float(), size, mode="bilinear")
    return resized


class NetworkSegmenter:
    def __init__(self, settings: NetworkSettings, model: Model | None = None) -> None:
        """Loads the model that the settings name, unless one is given."""
        self.device = choose_device(settings.device)
        limit_threads(settings.threads)
        self._courtesy = Courtesy()
        model = model or load_model(settings.model, settings.weights, settings.backbone)
        self.tuned = tune(model.network, self.device, settings.precision)
        self.temperature = model.temperature
        precision = str(self.tuned.dtype).removeprefix("torch.")
        self.description = f"{model.name} on {self.device} in {precision}"

    def __call__(self, image: Pixels, threshold: float) -> Segmentation:
        try:
            with self._courtesy.watching():
                return self._segment(image, threshold)
        except torch.cuda.OutOfMemoryError as error:
            torch.cuda.empty_cache()
            raise NetworkError(
                "the GPU is out of memory: stop other programs on it, or use a smaller model"
            ) from error

    @torch.no_grad()
    def _segment(self, image: Pixels, threshold: float) -> Segmentation:
        prediction = self.tuned.forward(self.tuned.network.resize(as_batch(image, self.device)))
        logits = at_size(prediction.logits.float() / self.temperature, image.shape[:2])
        mask = (logits > math.log(threshold / (1 - threshold))).view(torch.uint8)
        if prediction.boundary is None:
            boundary = mask_edge(mask)
        else:
            boundary = (at_size(prediction.boundary, image.shape[:2]) > 0).view(torch.uint8)
        confidence = logits.sigmoid_().mul_(255).round_().to(torch.uint8)
        planes = torch.cat([mask, confidence, boundary], 1)[0].cpu().numpy()
        if not prediction.logits.isfinite().all():
            raise NetworkError(
                f"{self.description} gave NaN: set precision to float32, or check the weights"
            )
        depth, points = prediction.depth, prediction.points
        return Segmentation(
            mask=planes[0].view(bool),
            confidence=planes[1],
            boundary=planes[2].view(bool),
            unscaled_depth=None if depth is None else depth[0, 0].float().cpu().numpy(),
            unscaled_points=(
                None if points is None else points[0].permute(1, 2, 0).float().cpu().numpy()
            ),
        )

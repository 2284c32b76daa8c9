"""Turning a network into the fastest version of itself that still gives its answer."""

import copy
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from glass_perception.inference.device import autocast, fast_precisions
from glass_perception.inference.graph import captured
from glass_perception.inference.packing import pack_linears
from glass_perception.models.network import GlassNetwork, Prediction

MAX_DISAGREEMENT = 0.02  # mean difference in probability from float32

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuned:
    network: GlassNetwork
    dtype: torch.dtype
    forward: Callable[[Tensor], Prediction]


@torch.no_grad()
def tune(network: GlassNetwork, device: torch.device, precision: str) -> Tuned:
    """Uses up `network`, which must be float32."""
    network.cpu().prepare_for_inference()
    pixels = network.resize(probe_image().to(device))
    if precision == "auto":
        network, dtype = _fastest_agreeing(network, pixels)
    else:
        dtype = getattr(torch, precision)
        network.set_precision(dtype)
    forward: Callable[[Tensor], Prediction] = partial(_run, network.to(device), dtype)
    if device.type == "cuda":
        torch.cuda.empty_cache()
        forward = captured(forward, pixels)
    else:
        pack_linears(network)
    return Tuned(network, dtype, forward)


def probe_image() -> Tensor:
    """A fixed picture, 1×3×480×640 uint8, with shading, edges and texture as a photo has them."""
    random = torch.Generator().manual_seed(0)
    layers = [
        weight
        * functional.interpolate(torch.rand(1, 3, *size, generator=random), (480, 640), mode=mode)
        for weight, size, mode in (
            (100, (3, 4), "bilinear"),
            (130, (3, 7), "nearest"),
            (25, (60, 80), "bilinear"),
        )
    ]
    return torch.stack(layers).sum(0).to(torch.uint8).contiguous(memory_format=torch.channels_last)


def _fastest_agreeing(network: GlassNetwork, pixels: Tensor) -> tuple[GlassNetwork, torch.dtype]:
    halves = fast_precisions(pixels.device)[:-1]
    if halves:  # on the CPU, so that a GPU need not have room for the float32 weights
        expected = network(pixels.cpu()).logits.sigmoid().to(pixels.device)
    for dtype in halves:
        candidate = copy.deepcopy(network)
        candidate.set_precision(dtype)
        found = _run(candidate.to(pixels.device), dtype, pixels).logits.float()
        if found.isfinite().all() and (found.sigmoid() - expected).abs().mean() <= MAX_DISAGREEMENT:
            return candidate, dtype
        log.warning("%s disagrees with float32 on these weights, so it is not used", dtype)
    return network, torch.float32


def _run(network: GlassNetwork, dtype: torch.dtype, pixels: Tensor) -> Prediction:
    with autocast(pixels.device, dtype):
        prediction: Prediction = network(pixels)
    return prediction

"""Replaying a forward pass as one CUDA graph, which saves launching each kernel from Python."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from glass_perception.models.network import Prediction

WARM_UP_RUNS = 3

Forward = Callable[[Tensor], Prediction]

log = logging.getLogger(__name__)


def captured(forward: Forward, example: Tensor) -> Forward:
    """`forward` as a graph, or with a warning as it is."""
    try:
        return CapturedForward(forward, example)
    except RuntimeError as error:
        cause = str(error.__context__ or error).partition("\n")[0]
    torch.cuda.empty_cache()
    forward(example)  # a network that cannot run at all must fail now, and with its own error
    log.warning("the network cannot be one CUDA graph, so it runs more slowly: %s", cause)
    return forward


class CapturedForward:
    """Takes inputs of the example's shape. Each call overwrites the last one's prediction."""

    def __init__(self, forward: Forward, example: Tensor) -> None:
        self._input = example.clone()
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.device(example.device):
            stream, pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
            stream.wait_stream(torch.cuda.current_stream())
            with (
                torch.cuda.stream(stream),
                torch.backends.cudnn.flags(enabled=True, benchmark=True),
            ):
                for _ in range(WARM_UP_RUNS):
                    forward(self._input)
                try:
                    with torch.cuda.graph(self._graph, pool, stream, "thread_local"):
                        self._prediction = forward(self._input)
                except RuntimeError:
                    _leave_capture(pool, stream)
                    raise
            torch.cuda.current_stream().wait_stream(stream)

    def __call__(self, pixels: Tensor) -> Prediction:
        self._input.copy_(pixels)
        self._graph.replay()
        return self._prediction


def _leave_capture(pool: Any, stream: torch.cuda.Stream) -> None:
    """Ends what torch leaves in capture mode when CUDA refuses a graph."""
    # The allocator would never give memory back. Only private functions reach it.
    for end in ("_cuda_endAllocateToPool", "_cuda_endAllocateCurrentStreamToPool"):  # new, old
        with suppress(AttributeError, RuntimeError):
            getattr(torch._C, end)(stream.device.index, pool)
            torch._C._cuda_releasePool(stream.device.index, pool)
    # The random generator would refuse every draw, until a capture succeeds.
    with torch.cuda.graph(torch.cuda.CUDAGraph(), None, stream, "thread_local"):
        torch.zeros(1, device=stream.device)

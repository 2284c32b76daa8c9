"""The default path of every architecture against its plain float32 self."""

import pytest
import torch
from support import lgnet, vggt

from glass_perception.inference import graph
from glass_perception.inference.tuning import tune
from glass_perception.models import catalogue
from glass_perception.models.checkpoint import load_model
from glass_perception.models.vggt_glass.config import REDUCED
from glass_perception.models.vggt_glass.network import VGGTGlass

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def generated_vggt(config):
    network = VGGTGlass(config)
    network.load_state_dict(vggt.random_state(network))
    return network


NETWORKS = {
    "lite": lambda: load_model().network,
    "lgnet-reduced": lgnet.generated_network,
    "vggt-reduced": lambda: generated_vggt(REDUCED),
    "lgnet-large": lambda: lgnet.generated_network(catalogue.default_config("lgnet-large")),
    "vggt-glass": lambda: generated_vggt(catalogue.default_config("vggt-glass")),
}


@pytest.mark.parametrize(
    ("name", "device"),
    [
        *((name, "cpu") for name in ("lite", "lgnet-reduced", "vggt-reduced")),
        *(pytest.param(name, "cuda", marks=NEEDS_GPU) for name in NETWORKS),
    ],
)
@torch.no_grad()
def test_each_new_image_gets_its_own_answer_within_half_precision(name, device):
    network = NETWORKS[name]().eval()
    images = lgnet.picture(network.input_size, batch=3).split(1)
    expected = [network(image).logits for image in images]
    tuned = tune(network, torch.device(device), "auto")
    assert device == "cpu" or tuned.dtype != torch.float32
    errors = [
        (tuned.forward(image.to(device)).logits.cpu() - logits).norm() / logits.norm()
        for image, logits in zip(images, expected, strict=True)
    ]
    # The median: with random weights, rounding can flip Mask2Former's thresholded attention masks.
    assert torch.stack(errors).median() <= 0.05


@pytest.fixture
def refused_capture(monkeypatch):
    def refuse(*_):
        raise RuntimeError("operation not permitted\nFor debugging, set CUDA_LAUNCH_BLOCKING")

    monkeypatch.setattr(graph, "CapturedForward", refuse)


def test_a_refused_capture_gives_the_eager_pass_and_one_line(refused_capture, caplog):
    assert graph.captured(torch.neg, torch.ones(4)) is torch.neg
    [warning] = caplog.messages
    assert warning.endswith("more slowly: operation not permitted")


def test_a_network_that_cannot_run_eagerly_either_raises_its_own_error(refused_capture, caplog):
    with pytest.raises(RuntimeError, match="invalid for input of size 4"):
        graph.captured(lambda pixels: pixels.view(3), torch.ones(4))
    assert not caplog.records

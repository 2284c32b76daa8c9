"""What only a GPU can get wrong: its graph, the buffers that a graph reuses, and threads."""

import copy
import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import pytest
import torch
from support import lgnet, vggt

from glass_perception.inference.graph import CapturedForward, captured
from glass_perception.inference.segmenter import NetworkSegmenter
from glass_perception.models.checkpoint import Model, load_model
from glass_perception.models.network import Prediction
from glass_perception.models.vggt_glass.network import VGGTGlass
from glass_perception.settings.network import NetworkSettings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

LARGE = 2**28  # bytes


def doubled(pixels):
    return Prediction(2 * pixels)


def waits_for_the_device(pixels):
    scratch = torch.ones(LARGE, dtype=torch.uint8, device=pixels.device)
    return doubled(pixels * scratch[0].item())


def copies_from_the_host(pixels):
    return doubled(pixels * torch.ones(1).to(pixels.device))


def runs_out_of_memory_in_a_graph(pixels):
    if torch.cuda.is_current_stream_capturing():
        torch.empty(2**50, device=pixels.device)
    return doubled(pixels)


@pytest.mark.parametrize(
    "forward", [waits_for_the_device, copies_from_the_host, runs_out_of_memory_in_a_graph]
)
def test_a_failed_capture_warns_and_leaves_the_gpu_usable(caplog, forward):
    example = torch.ones(4, device="cuda")
    gc.collect()
    torch.cuda.empty_cache()
    reserved = torch.cuda.memory_reserved()
    eager = captured(forward, example)
    assert "cannot be one CUDA graph" in caplog.text
    assert torch.cuda.current_stream() == torch.cuda.default_stream()

    pixels = torch.rand(4, device="cuda") + torch.rand(4).pin_memory().cuda(non_blocking=True)
    assert torch.equal(eager(pixels).logits, 2 * pixels)
    torch.cuda.empty_cache()
    assert torch.cuda.memory_reserved() < reserved + LARGE
    graph = captured(doubled, example)
    assert isinstance(graph, CapturedForward)
    assert torch.equal(graph(pixels).logits, 2 * pixels)


@pytest.fixture(scope="module", params=["lite", "lgnet-small", "vggt-glass"])
def model(request):
    if request.param == "lite":
        return load_model()
    if request.param == "lgnet-small":
        return Model(request.param, lgnet.generated_network())
    network = VGGTGlass(vggt.REDUCED)
    network.load_state_dict(vggt.random_state(network))
    return Model(request.param, network)


def segmenter(model, device="cuda", precision="auto"):
    settings = NetworkSettings(device=device, precision=precision)
    return NetworkSegmenter(settings, copy.deepcopy(model))


def photo(height=480, width=640):
    return (255 * lgnet.picture((height, width))[0]).byte().permute(1, 2, 0).numpy()


def assert_close(found, expected):
    assert found.mask.shape == found.boundary.shape == expected.mask.shape
    assert np.abs(found.confidence.astype(int) - expected.confidence).mean() <= 0.02 * 255


@pytest.mark.parametrize("precision", ["auto", "float32", "bfloat16", "float16"])
def test_one_graph_takes_images_of_any_size(model, precision):
    on_gpu, on_cpu = segmenter(model, precision=precision), segmenter(model, "cpu", "float32")
    assert isinstance(on_gpu.tuned.forward, CapturedForward)
    for size in [(480, 640), (1280, 720), (37, 53), (2160, 3840), (6000, 8000), (480, 640)]:
        image = photo(*size)
        assert_close(on_gpu(image, 0.5), on_cpu(image, 0.5))


def test_a_result_outlives_the_next_frame(model):
    segment = segmenter(model)
    first = segment(photo(), 0.5)
    kept = asdict(first)
    assert not np.array_equal(segment(255 - photo(), 0.5).confidence, first.confidence)
    np.testing.assert_equal(asdict(first), kept)


def test_any_thread_may_load_and_any_may_call(model):
    with ThreadPoolExecutor(1) as loader, ThreadPoolExecutor(1) as caller:
        segment = loader.submit(segmenter, model).result()
        found = caller.submit(segment, photo(), 0.5).result()
    assert isinstance(segment.tuned.forward, CapturedForward)
    np.testing.assert_equal(asdict(segment(photo(), 0.5)), asdict(found))
    assert_close(found, segmenter(model, "cpu", "float32")(photo(), 0.5))


def test_a_graph_survives_the_coming_and_going_of_another(model):
    segment = segmenter(model)
    expected = segment(photo(), 0.5)
    segmenter(model)(255 - photo(), 0.5)
    gc.collect()
    torch.cuda.empty_cache()
    np.testing.assert_equal(asdict(segment(photo(), 0.5)), asdict(expected))

import numpy as np
import pytest
import torch
from support import lgnet, vggt
from torch import nn

from glass_perception.models.checkpoint import Model
from glass_perception.models.network import GlassNetwork, Prediction
from glass_perception.models.vggt_glass.network import VGGTGlass

onnxruntime = pytest.importorskip("onnxruntime")
pytest.importorskip("onnxscript")

from glass_perception.inference import export  # noqa: E402


def small_vggt():
    network = VGGTGlass(vggt.REDUCED)
    network.load_state_dict(vggt.random_state(network))
    return network


@pytest.mark.parametrize("make", [lgnet.generated_network, small_vggt])
@torch.no_grad()
def test_the_papers_models_answer_a_new_image_as_in_torch(tmp_path, make):
    network = make().eval()
    image = lgnet.picture(network.input_size)
    expected = network(image).logits.numpy() / 2
    export.export_onnx(Model("any", network, temperature=2), tmp_path / "a.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    (logits,) = session.run(["logits"], {"image": image.numpy()})
    np.testing.assert_allclose(logits, expected, atol=1e-3 * abs(expected).max())
    assert session.get_outputs()[0].shape == list(expected.shape)
    assert [path.name for path in tmp_path.iterdir()] == ["a.onnx"]


class Pointwise(GlassNetwork):
    def __init__(self):
        super().__init__(None, (8, 8))
        self.layers = nn.Sequential(nn.Conv2d(3, 4096, 1), nn.ReLU(), nn.Conv2d(4096, 1, 1))

    def forward(self, image):
        return Prediction(self.layers(image))

    def load_pretrained(self, folder):
        raise NotImplementedError


def test_a_large_models_weights_go_in_one_file_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "ONE_FILE_BYTES", 0)
    export.export_onnx(Model("any", Pointwise()), tmp_path / "a.onnx")
    sizes = {path.name: path.stat().st_size for path in tmp_path.iterdir()}
    assert sizes.keys() == {"a.onnx", "a.onnx.data"}
    assert sizes["a.onnx"] < sizes["a.onnx.data"]
    assert onnxruntime.InferenceSession(tmp_path / "a.onnx").get_outputs()[0].name == "logits"


def test_a_full_disk_leaves_no_file(tmp_path, full_disk):
    with full_disk(30_000), pytest.raises(OSError, match=r"File too large: .*/a\.onnx"):
        export.export_onnx(Model("any", Pointwise()), tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())

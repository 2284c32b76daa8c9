import pytest
import torch
from safetensors.torch import save_file
from transformers import Dinov2Config, Dinov2Model

from glass_perception.errors import GlassError
from glass_perception.models import catalogue, hub


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """From the pinned weights alone, which is all that an offline computer has cached."""
    folder = tmp_path_factory.mktemp("dinov2")
    state = hub.pretrained_state("facebook/dinov2-small")
    save_file(state, folder / hub.WEIGHTS_FILE, {"format": "pt"})
    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518, patch_size=14)
    return Dinov2Model.from_pretrained(folder, config=config)


@pytest.mark.parametrize("rank", [0, 4])
@torch.no_grad()
def test_before_training_the_backbone_gives_the_features_of_the_hubs_model(reference, rank):
    config = {"height": 84, "width": 112, "layers": [12], "lora_rank": rank}
    network = catalogue.build("lite", config).eval()
    network.load_pretrained("")
    pixels = torch.rand(1, 3, 84, 112, generator=torch.Generator().manual_seed(0))
    expected = reference(network.normalise(pixels)).last_hidden_state[:, 1:]
    torch.testing.assert_close(network.encode(pixels), expected, atol=1e-3, rtol=0)


@torch.no_grad()
def test_merging_the_adapters_keeps_the_answer():
    torch.manual_seed(0)
    network = catalogue.build("lite", {"height": 56, "width": 56, "lora_rank": 4}).eval()
    pixels = torch.rand(2, 3, 56, 56)
    untrained = network.encode(pixels)
    for name, tensor in network.stored_state().items():
        if name.endswith(".up"):
            tensor.normal_(std=0.1)
    adapted = network.encode(pixels)
    network.prepare_for_inference()
    assert all(name.startswith("head.") for name in network.stored_state())
    assert (adapted - untrained).abs().mean() > 0.05
    torch.testing.assert_close(network.encode(pixels), adapted, atol=1e-4, rtol=0)


def test_a_folder_with_another_model_is_named(tmp_path):
    save_file({"other": torch.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(GlassError, match="another model: lite needs facebook/dinov2-small"):
        catalogue.build("lite").load_pretrained(str(tmp_path))

import json
from pathlib import Path

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from glass_perception.errors import GlassError
from glass_perception.models import catalogue
from glass_perception.models.checkpoint import load_model, reconfigured, save_checkpoint

SHIPPED = catalogue.LITE.shipped_weights


def altered(path, state=None, **changes):
    with safe_open(SHIPPED, "pt") as file:
        description = json.loads(file.metadata()["glass_perception"]) | changes
    save_file(state or load_file(SHIPPED), path, {"glass_perception": json.dumps(description)})
    return str(path)


def test_the_shipped_weights_are_small():
    assert SHIPPED.stat().st_size <= 16 * 2**20


def test_a_saved_model_opens_from_its_path_alone(tmp_path):
    model, path = load_model(), tmp_path / "model.safetensors"
    save_checkpoint(path, model, {})
    again = load_model(weights=str(path))
    assert (again.name, again.temperature) == ("lite", model.temperature)
    assert again.network.config == model.network.config
    torch.testing.assert_close(again.network.state_dict(), model.network.state_dict())
    (tmp_path / "plain").touch()
    assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize(
    ("name", "advice"), [("lgnet-large", "github.com/ojalar/lgnet"), ("vggt-glass", "train")]
)
def test_a_model_without_weights_says_where_to_get_them(name, advice):
    with pytest.raises(GlassError, match=advice):
        load_model(name)


def test_a_runs_folder_is_not_called_missing(tmp_path):
    with pytest.raises(GlassError, match="is a folder"):
        load_model(weights=str(tmp_path))


def test_weights_of_another_model_are_refused():
    with pytest.raises(GlassError, match="holds lite, not vggt-glass"):
        load_model("vggt-glass", str(SHIPPED))


@pytest.mark.parametrize("kept", [0, 5, 1000, 100_000, -1])
@pytest.mark.parametrize("name", ["cut.safetensors", "cut.pth"])
def test_a_truncated_file_asks_for_a_new_copy(tmp_path, name, kept):
    path = tmp_path / name
    (torch.save if name.endswith("pth") else save_file)(load_file(SHIPPED), path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(GlassError, match="download it again"):
        load_model(weights=str(path))


def test_a_missing_tensor_is_never_left_random(tmp_path):
    state = load_file(SHIPPED)
    del state["head.coarse.weight"]
    with pytest.raises(GlassError, match=r"head\.coarse\.weight"):
        load_model(weights=altered(tmp_path / "a.safetensors", state))


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"format": 2}, "upgrade"),
        ({"temperature": 0}, "does not describe"),
        ({"model": "x"}, "one of"),
    ],
)
def test_a_description_that_cannot_be_followed_is_refused(tmp_path, changes, advice):
    with pytest.raises(GlassError, match=advice):
        load_model(weights=altered(tmp_path / "a.safetensors", **changes))


def test_code_in_a_checkpoint_does_not_run(tmp_path):
    class Touching:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"weight": Touching()}, tmp_path / "a.pth")
    with pytest.raises(GlassError, match="could run code"):
        load_model(weights=str(tmp_path / "a.pth"))
    assert not (tmp_path / "ran").exists()


def test_a_changed_config_keeps_the_weights_or_is_refused():
    model = load_model()
    changed = reconfigured(model, {"height": 224}, "")
    assert changed.network.input_size == (224, 448)
    torch.testing.assert_close(changed.network.stored_state(), model.network.stored_state())
    for changes in ({"channels": 64}, {"lora_rank": 0}):
        with pytest.raises(GlassError, match="does not fit"):
            reconfigured(model, changes, "")


@pytest.mark.parametrize(("name", "kind"), [("x.onnx", "is ONNX"), ("x.zip", "is no checkpoint")])
def test_a_file_of_another_kind_is_not_called_damaged(tmp_path, name, kind):
    (tmp_path / name).write_bytes(b"\x08\x0a\x12\x07pytorch")
    with pytest.raises(GlassError, match=rf"{kind}.*give the model\.safetensors"):
        load_model(weights=str(tmp_path / name))


def test_a_full_disk_keeps_the_earlier_checkpoint(tmp_path, full_disk):
    model, path = load_model(), tmp_path / "model.safetensors"
    path.write_text("earlier")
    with full_disk(100_000), pytest.raises(OSError, match="File too large") as raised:
        save_checkpoint(path, model, {})
    assert str(path) in str(raised.value)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]

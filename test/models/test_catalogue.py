from dataclasses import asdict

import pytest
import torch

from glass_perception.errors import GlassError
from glass_perception.models import catalogue
from glass_perception.models.changes import changed


@pytest.mark.parametrize("name", catalogue.MODELS)
@pytest.mark.parametrize("value", [None, {}, [None], float("nan")])
def test_every_field_refuses_a_value_of_another_type_by_name(name, value):
    for field in asdict(catalogue.default_config(name)):
        with pytest.raises(GlassError, match=f"{field} must be"):
            catalogue.build(name, {field: value})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"channels": "64"}, 'channels must be a whole number, not "64"'),
        ({"channels": 64.5}, "channels must be a whole number, not 64.5"),
        ({"channels": True}, "channels must be a whole number, not true"),
        ({"channels": 3}, "channels must be an even number"),
        ({"chanels": 64}, "no field 'chanels', only .*channels"),
        ({"height": 0}, "height and width must be"),
        ({"layers": 12}, "layers must be a list"),
        ({"layers": []}, "layers must be"),
        ({"layers": [12, 12]}, "layers must be"),
        ({"layers": [0, 12]}, "layers must be"),
        ({"lora_rank": -1}, "lora_rank must be"),
    ],
)
def test_a_config_that_cannot_work_names_its_field(changes, cause):
    with pytest.raises(GlassError, match=cause):
        catalogue.build("lite", changes)


def test_a_whole_number_may_be_written_with_a_point():
    with torch.device("meta"):
        config = catalogue.build("lite", {"channels": 64.0, "layers": [6.0, 12]}).config
    assert repr((config.channels, config.layers)) == "(64, (6, 12))"


@pytest.mark.parametrize("name", catalogue.MODELS)
def test_a_config_is_its_own_valid_change(name):
    config = catalogue.default_config(name)
    assert changed(config, asdict(config)) == config


def test_libraries_that_need_a_newer_torch_are_named(monkeypatch):
    def as_transformers_5_on_torch_2_3(module):
        raise NameError("name 'nn' is not defined")

    monkeypatch.setattr(catalogue, "import_module", as_transformers_5_on_torch_2_3)
    with pytest.raises(GlassError, match="pip install 'transformers<5', or upgrade torch"):
        catalogue.build("lgnet-small")

import json
from dataclasses import asdict

import pytest
import torch

from glass_perception.errors import GlassError
from glass_perception.models.catalogue import build
from glass_perception.models.lgnet.config import REDUCED


@pytest.mark.parametrize(
    ("name", "millions", "trained"),
    [("lgnet-large", 450, 145), ("lgnet-base", 206, 119), ("lgnet-small", 117, 94.7)],
)
def test_the_sizes_are_the_papers(name, millions, trained):
    with torch.device("meta"):
        parameters = list(build(name).parameters())
    assert all(p.is_meta for p in parameters)
    assert sum(p.numel() for p in parameters) / 1e6 == pytest.approx(millions, rel=0.01)
    learning = sum(p.numel() for p in parameters if p.requires_grad)
    assert learning / 1e6 == pytest.approx(trained, rel=0.004)


def test_a_config_survives_json():
    assert build("lgnet-large", json.loads(json.dumps(asdict(REDUCED)))).config == REDUCED


@pytest.mark.parametrize(
    "changes",
    [
        {"size": 500},
        {"size": 32},
        {"size": 512.5},
        {"dino_depth": 6},
        {"dino_width": 100},
        {"dino_heads": 0},
        {"swin_depths": [2, 2]},
        {"swin_width": 100},
        {"swin_drop_path": 1},
        {"decoder_width": 48},
        {"queries": 1},
    ],
    ids=str,
)
def test_a_config_that_cannot_work_is_refused_by_the_name_of_its_field(changes):
    with pytest.raises(GlassError, match=next(iter(changes))):
        build("lgnet-small", changes)

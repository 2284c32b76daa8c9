from types import SimpleNamespace

import pytest
import torch
from torch import nn

from glass_perception.inference.packing import pack_linears
from glass_perception.models.blocks.transformer import Mlp

ONEDNN = torch.ops.mkldnn


@pytest.mark.parametrize("shape", [(7, 5), (2, 7, 5), (2, 3, 7, 5)])
@torch.no_grad()
def test_packed_layers_give_the_same_answer_for_inputs_of_any_layout(caplog, shape):
    torch.manual_seed(0)
    network, features = nn.Sequential(nn.Linear(7, 4, bias=False), Mlp(4)), torch.randn(shape).mT
    expected = network(features)
    pack_linears(network)
    torch.testing.assert_close(network(features), expected)
    assert not caplog.records


def broken(*_):
    raise RuntimeError("could not create a primitive")


def without_gelu(features, weight, bias, activation, *rest):
    operator = broken if activation == "gelu" else ONEDNN._linear_pointwise
    return operator(features, weight, bias, activation, *rest)


def only_narrow(features, *rest):
    return (broken if features.shape[-1] > 8 else ONEDNN._linear_pointwise)(features, *rest)


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="only x86 packs")
@pytest.mark.parametrize(
    ("name", "operator"),
    [
        ("_reorder_linear_weight", None),
        ("_reorder_linear_weight", broken),
        ("_linear_pointwise", None),
        ("_linear_pointwise", broken),
        ("_linear_pointwise", lambda features, weight: features),
        ("_linear_pointwise", without_gelu),
        ("_linear_pointwise", only_narrow),
    ],
)
@torch.no_grad()
def test_a_missing_or_failing_operator_costs_only_speed(monkeypatch, caplog, name, operator):
    operators = {n: getattr(ONEDNN, n) for n in ("_reorder_linear_weight", "_linear_pointwise")}
    present = {n: each for n, each in (operators | {name: operator}).items() if each}
    monkeypatch.setattr(torch.ops, "mkldnn", SimpleNamespace(**present))
    network, features = nn.Sequential(nn.Linear(7, 4), Mlp(4)), torch.randn(5, 7)
    expected = network(features)
    pack_linears(network)
    torch.testing.assert_close(network(features), expected)
    assert caplog.text.count("cannot pack") == 1

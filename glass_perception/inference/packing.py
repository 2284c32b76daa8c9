"""Linear layers for x86 CPUs, whose weights are laid out for oneDNN once and not in every call.

PyTorch would also give float32 products to MKL, which is half as fast on AMD's processors.
"""

import logging

import torch
from torch import Tensor, nn

from glass_perception.inference.device import fast_precisions
from glass_perception.models.blocks.rewriting import replace_layers
from glass_perception.models.blocks.transformer import Mlp

log = logging.getLogger(__name__)


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear, activation: tuple[str, str] = ("none", "")) -> None:
        """`activation` is oneDNN's name and variant of one to fuse."""
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.contiguous())
        self.bias = linear.bias
        self.activation = activation
        self(torch.zeros(2, linear.in_features))  # fails now, while the plain layer is still there

    def forward(self, features: Tensor) -> Tensor:
        features = features.to(self.weight.dtype).contiguous()
        product: Tensor = torch.ops.mkldnn._linear_pointwise(
            features, self.weight, self.bias, self.activation[0], [], self.activation[1]
        )
        return product


def pack_linears(network: nn.Module) -> None:
    """The network can then neither be moved nor copied."""
    if not (torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()):
        return
    native = fast_precisions(torch.device("cpu"))

    def fits(layer: nn.Module) -> bool:
        return type(layer) is nn.Linear and layer.weight.dtype in native

    def fused(mlp: Mlp) -> Mlp:
        if isinstance(mlp.fc1, nn.Linear) and fits(mlp.fc1):
            mlp.fc1, mlp.act = PackedLinear(mlp.fc1, ("gelu", "none")), nn.Identity()
        return mlp

    try:
        replace_layers(network, Mlp, fused)
        replace_layers(network, nn.Linear, lambda each: PackedLinear(each) if fits(each) else each)
    except (AttributeError, RuntimeError, TypeError) as error:  # the operators are private
        log.warning(
            "torch %s cannot pack linear layers, so the network runs more slowly: %s",
            torch.__version__,
            error,
        )

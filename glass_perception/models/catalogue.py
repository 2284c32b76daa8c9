"""The models by name. Their code is imported only when one is built."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glass_perception.errors import GlassError
from glass_perception.models.changes import changed

if TYPE_CHECKING:
    from glass_perception.models.network import GlassNetwork

DEFAULT_MODEL = "lite"


@dataclass(frozen=True)
class Family:
    """An architecture: its folder under models/, and its file under training/objectives/."""

    module: str
    network_class: str  # its objective's class is named so too, with "Objective" appended
    weights_from: str
    shipped_weights: Path | None = None


LITE = Family("lite", "Lite", "shipped", Path(__file__).parent / "lite" / "weights.safetensors")
LGNET = Family("lgnet", "LGNet", "the authors' .pth, linked from https://github.com/ojalar/lgnet")
VGGT_GLASS = Family(
    "vggt_glass",
    "VGGTGlass",
    "none are public; make them with `glass-perception train DATASET --model vggt-glass --out DIR`",
)
MODELS = {
    "lite": LITE,
    "lgnet-large": LGNET,
    "lgnet-base": LGNET,
    "lgnet-small": LGNET,
    "vggt-glass": VGGT_GLASS,
}


def family(name: str) -> Family:
    if name not in MODELS:
        raise GlassError(f"model must be one of {', '.join(MODELS)}, not {name!r}")
    return MODELS[name]


def default_config(name: str) -> Any:
    return import_module(f"{__package__}.{family(name).module}.config").CONFIGS[name]


def build(name: str, changes: Mapping[str, Any] | None = None) -> "GlassNetwork":
    """The named network with random weights; `changes` are JSON values for fields of its config."""
    network_class = _network_class(name)
    try:
        network: GlassNetwork = network_class(changed(default_config(name), changes or {}))
    except (TypeError, ValueError) as error:
        raise GlassError(f"this is no configuration of {name}: {error}") from error
    return network


def count_parameters(name: str) -> int:
    import torch

    with torch.device("meta"):
        return sum(parameter.numel() for parameter in build(name).parameters())


def _network_class(name: str) -> Any:
    entry = family(name)
    try:
        module = import_module(f"{__package__}.{entry.module}.network")
    except ModuleNotFoundError:
        raise
    except (ImportError, NameError, AttributeError) as error:
        # These libraries need a recent torch, and do not tell pip so.
        raise GlassError(
            f"transformers or peft does not work with torch {version('torch')} ({error}), and "
            f"{name} needs them: pip install 'transformers<5', or upgrade torch"
        ) from error
    return getattr(module, entry.network_class)

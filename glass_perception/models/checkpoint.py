"""Checkpoints: safetensors that describe themselves, and L+GNet's released .pth files."""

import json
import math
import os
import pickle
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from glass_perception.errors import GlassError
from glass_perception.models import catalogue
from glass_perception.models.fit import misfit
from glass_perception.models.network import GlassNetwork
from glass_perception.storage import atomic

FORMAT = 1
DESCRIPTION_KEY = "glass_perception"
PICKLE_SUFFIXES = (".pth", ".pt")
WHAT_TO_GIVE = (
    "give the model.safetensors that `glass-perception train` wrote, or L+GNet's released .pth"
)


@dataclass(frozen=True)
class Model:
    name: str
    network: GlassNetwork
    temperature: float = 1.0  # logits are divided by it to give calibrated probabilities


def save_checkpoint(path: Path, model: Model, training: dict[str, Any]) -> None:
    """`training` records how the weights were made; nothing reads it back."""
    description = {
        "format": FORMAT,
        "model": model.name,
        "config": asdict(model.network.config),
        "temperature": model.temperature,
        "training": training,
    }
    state = {key: value.contiguous() for key, value in model.network.stored_state().items()}
    with atomic(path) as partial:
        try:
            save_file(state, partial, {DESCRIPTION_KEY: json.dumps(description)})
        except SafetensorError as error:
            raise OSError(str(error)) from error


def load_model(name: str = "", weights: str = "", backbone: str = "") -> Model:
    """A trained model on the CPU. The name may be left out, and for `lite` the weights too."""
    family = catalogue.family(name or catalogue.DEFAULT_MODEL)
    path = Path(weights).expanduser() if weights else family.shipped_weights
    if path is None:
        raise GlassError(f"{name} needs `weights`: {family.weights_from}")
    if path.is_dir():
        raise GlassError(f"weights: {path} is a folder; give the checkpoint file in it")
    if not path.is_file():
        raise GlassError(f"weights: there is no file {path}")
    if not os.access(path, os.R_OK):  # the loaders would call it missing or damaged
        raise GlassError(f"weights: there is no permission to read {path}")
    released = path.suffix.lower() in PICKLE_SUFFIXES
    model = _load_released(path) if released else _load_checkpoint(path, backbone)
    if name and name != model.name:
        raise GlassError(
            f"{path} holds {model.name}, not {name}: leave `model` out or give other weights"
        )
    return model


def reconfigured(model: Model, changes: dict[str, Any], backbone: str) -> Model:
    """The same weights under another config, such as a larger input or an adapted backbone."""
    network = catalogue.build(model.name, asdict(model.network.config) | changes)
    state, expected = model.network.stored_state(), network.stored_state()
    if network.borrows_weights:
        network.load_pretrained(backbone)
        expected = {key: expected[key] for key in state.keys() & expected.keys()}
    if cause := misfit(state, expected):
        raise GlassError(f"the checkpoint does not fit the changed config: {cause}")
    network.load_state_dict(state, strict=False)
    return replace(model, network=network)


def _load_checkpoint(path: Path, backbone: str) -> Model:
    name, config, temperature = _read_description(path)
    network = catalogue.build(name, config)
    state = load_file(path)
    if cause := misfit(state, network.stored_state()):
        raise GlassError(
            f"{path} does not fit the model that it describes: {cause}. "
            "Use the file as `train` wrote it"
        )
    if network.borrows_weights:
        network.load_pretrained(backbone)
    network.load_state_dict(state, strict=False)
    return Model(name, network, temperature)


def _read_description(path: Path) -> tuple[str, dict[str, Any], float]:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    except SafetensorError as error:
        if path.suffix.lower() != ".safetensors":
            kind = (
                "ONNX, which is for other runtimes" if path.suffix == ".onnx" else "no checkpoint"
            )
            raise GlassError(f"weights: {path} is {kind}; {WHAT_TO_GIVE}") from error
        raise GlassError(
            f"{path} is cut short or is no safetensors file ({error}): copy or download it again"
        ) from error
    try:
        description = json.loads(metadata[DESCRIPTION_KEY])
        if description["format"] > FORMAT:
            raise GlassError(
                f"{path} has format {description['format']} and this release reads up to "
                f"{FORMAT}: upgrade glass_perception"
            )
        if not 0 < description["temperature"] < math.inf:
            raise ValueError("temperature")
        return description["model"], dict(description["config"]), description["temperature"]
    except (KeyError, TypeError, ValueError) as error:
        raise GlassError(f"{path} does not describe a glass model: {WHAT_TO_GIVE}") from error


def read_pickled(path: Path) -> Any:
    """What `torch.save` wrote, as long as it is only tensors and plain values."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise GlassError(
            f"{path} holds more than tensors and could run code, or is no PyTorch file, so it was "
            "not loaded: download it again, or ask its maker for a plain state_dict"
        ) from error
    except (RuntimeError, OSError, EOFError, LookupError) as error:
        raise GlassError(f"{path} is cut short or damaged: copy or download it again") from error


def _load_released(path: Path) -> Model:
    from glass_perception.models.lgnet.config import CONFIGS  # only L+GNet imports transformers
    from glass_perception.models.lgnet.released import from_released

    state = read_pickled(path)
    if not isinstance(state, dict) or not all(isinstance(v, Tensor) for v in state.values()):
        raise GlassError(f"{path} is no state_dict: give L+GNet's released .pth as downloaded")
    network = from_released(state)
    return Model(next(name for name in CONFIGS if CONFIGS[name] == network.config), network)

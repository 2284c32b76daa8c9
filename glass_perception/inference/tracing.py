"""ONNX from torch's tracing exporter, which is the stable one before torch 2.9."""

import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import torch
from onnx.external_data_helper import set_external_data

OPSET = 17  # its last
INLINE_BYTES = 1024  # shapes and other small tensors must stay in the graph's own file

MISSING_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "aten::mT": lambda graph, x: graph.op("Transpose", x, perm_i=_last_swapped(x.type().dim())),
    "aten::expm1": lambda graph, x: graph.op(
        "Sub", graph.op("Exp", x), graph.op("Constant", value_t=torch.tensor(1.0))
    ),
}


def write_traced(export: Callable[..., object], path: Path, external_data: bool) -> None:
    """`export` is `torch.onnx.export`, with all given but the file and the opset."""
    for name, translation in MISSING_OPERATORS.items():
        torch.onnx.register_custom_op_symbolic(name, translation, OPSET)  # type: ignore[attr-defined]
    # In a folder of its own, because each tensor of a large model is given a file.
    with TemporaryDirectory(dir=path.parent) as folder, warnings.catch_warnings():
        # These warn of fixed shapes, which are meant.
        warnings.simplefilter("ignore", torch.jit.TracerWarning)  # type: ignore[attr-defined]
        warnings.filterwarnings("ignore", "Constant folding")
        traced = str(Path(folder) / path.name)
        export(traced, opset_version=OPSET)
        model = onnx.load(traced)
    for tensor in model.graph.initializer:
        if external_data and len(tensor.raw_data) > INLINE_BYTES:
            set_external_data(tensor, f"{path.name}.data")
    onnx.save(model, str(path))


def _last_swapped(axes: int) -> list[int]:
    return [*range(axes - 2), axes - 1, axes - 2]

"""Writing a model as ONNX, for runtimes such as TensorRT."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from glass_perception.errors import GlassError
from glass_perception.inference.tracing import write_traced
from glass_perception.inference.tuning import probe_image
from glass_perception.models.checkpoint import Model
from glass_perception.storage import drafts

TOLERANCE = 1e-3  # of each output's largest value, or of 1
ONE_FILE_BYTES = 2 * 10**9  # what protobuf can hold


class _Calibrated(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.network, self.temperature = model.network, model.temperature

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        outputs = self.network(image)._asdict()
        outputs["logits"] = outputs["logits"] / self.temperature
        return {name: value for name, value in outputs.items() if value is not None}


@torch.no_grad()
def export_onnx(model: Model, path: Path) -> float:
    """Writes the file only if ONNX Runtime agrees with PyTorch. Gives their largest difference."""
    import onnxruntime  # only after `models` has switched off its usage statistics

    model.network.prepare_for_inference()
    network, image = _Calibrated(model).eval(), model.network.resize(probe_image()).contiguous()
    expected = network(image)
    with drafts(path) as draft:
        _write(network, image, list(expected), draft)
        session = onnxruntime.InferenceSession(draft, providers=["CPUExecutionProvider"])
        found = session.run(list(expected), {"image": image.numpy()})
        difference = np.max(
            [
                np.abs(ours.numpy() - theirs).max() / max(1.0, ours.abs().max().item())
                for ours, theirs in zip(expected.values(), found, strict=True)
            ]
        )
        if not difference <= TOLERANCE:
            raise GlassError(
                f"ONNX Runtime differs from PyTorch by {difference:.2g}, so nothing was written: "
                "upgrade torch, onnxscript and onnxruntime"
            )
    return float(difference)


def _write(network: nn.Module, image: Tensor, outputs: list[str], path: Path) -> None:
    export = partial(
        torch.onnx.export,
        network,
        (image,),
        input_names=["image"],
        output_names=outputs,
        verbose=False,
    )
    large = sum(parameter.nbytes for parameter in network.parameters()) > ONE_FILE_BYTES
    if torch.__version__ < "2.9.0a0":
        write_traced(export, path, external_data=large)
    else:
        export(str(path), opset_version=18, dynamo=True, external_data=large)

"""VGGT-Glass's pseudo ground truth: VGGT's geometry, with panes put where it saw through them."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from accelerate import init_empty_weights
from torch import Tensor
from tqdm import tqdm

from glass_perception.arrays import Floats, Mask, Pixels
from glass_perception.errors import GlassError
from glass_perception.evaluation.datasets import Sample
from glass_perception.models.vggt_glass.config import VGGTGlassConfig
from glass_perception.models.vggt_glass.original import VGGT, published_weights
from glass_perception.storage import write_array
from glass_perception.training.objective import Workspace

NEAREST_SHARE = 0.8  # α of equation 1
CACHE_FORMAT = 1  # raise it when the same teacher and image would give another file


def rectify_depth(depth: Floats, glass: Mask, interpolation: str) -> Floats:
    """Equations 1 to 4, on "depth" as written or on "inverse_depth", which is exact for planes.

    Glass is NaN where it would rest on a NaN, and in an image that is all glass.
    """
    if interpolation == "inverse_depth":
        return np.where(glass, 1 / _fill(1 / depth, glass), depth)
    return _fill(depth, glass)


def _fill(values: Floats, glass: Mask) -> Floats:
    if glass.all():
        return np.full_like(values, np.nan)
    filled, free = values.copy(), glass.copy()
    height, width = glass.shape
    for corner in ((0, 0), (0, width - 1), (height - 1, 0), (height - 1, width - 1)):
        if glass[corner]:
            rows, columns = np.nonzero(~glass)
            nearest = np.argmin((rows - corner[0]) ** 2 + (columns - corner[1]) ** 2)
            anchor = values[rows[nearest], columns[nearest]]
            filled[corner] = NEAREST_SHARE * anchor + (1 - NEAREST_SHARE) * values[corner]
            free[corner] = False
    # Glass that runs out of the image has no bound there, so the border is filled in first.
    ends = [0, -1]
    filled[ends] = _along_rows(filled[ends], free[ends])
    filled[:, ends] = _along_rows(filled.T[ends], free.T[ends]).T
    free[ends] = free[:, ends] = False
    return (_along_rows(filled, free) + _along_rows(filled.T, free.T).T) / 2


def _along_rows(values: Floats, free: Mask) -> Floats:
    """Fills each run of free pixels linearly between its neighbours. No row may end in one."""
    flat, filled = free.ravel(), values.flatten()
    fixed = np.flatnonzero(~flat)
    filled[flat] = np.interp(np.flatnonzero(flat), fixed, filled[fixed])
    return filled.reshape(values.shape)


class SeeThroughCache:
    """What the original VGGT makes of each image: depth, x, y and z, as 4×H×W.

    A file is named after the image's pixels and the teacher's weights. Masks and interpolation
    take milliseconds to apply, so they are applied on reading, and changing them costs no rerun.
    """

    def __init__(
        self,
        config: VGGTGlassConfig,
        workspace: Workspace,
        samples: Sequence[Sample],
        preprocess: Callable[[Pixels], Tensor],
    ) -> None:
        """Makes the files that are missing."""
        weights = published_weights(config, workspace.backbone)
        digest = hashlib.sha256(f"{CACHE_FORMAT} {config.input_size} {config.taps}".encode())
        for tensor in weights.values():
            digest.update(tensor.contiguous().numpy().data)
        self.folder = workspace.cache / "vggt" / digest.hexdigest()

        with init_empty_weights():
            teacher = VGGT(config).eval()
        teacher.load_state_dict(weights, assign=True)
        for sample in tqdm(samples, "pseudo ground truth", disable=None):
            image = sample.load().image
            path = self._path(image)
            if not path.exists():
                geometry = _see_through(teacher, preprocess(image), workspace.device)
                if not (np.isfinite(geometry).all() and geometry[0].all()):
                    raise GlassError(f"VGGT gave no depth for {sample.image}: check `backbone`")
                write_array(path, geometry)
        del teacher
        torch.cuda.empty_cache()

    def read(self, image: Pixels) -> Floats:
        path = self._path(image)
        try:
            geometry: Floats = np.load(path)
        except (OSError, ValueError, EOFError) as error:
            raise GlassError(
                f"{path} is missing or damaged, or an image changed during training: "
                "delete that file if it is there, and run the command again"
            ) from error
        return geometry

    def _path(self, image: Pixels) -> Path:
        digest = hashlib.sha256(np.ascontiguousarray(image).data).hexdigest()
        return self.folder / f"{digest}_{image.shape[1]}x{image.shape[0]}.npy"


@torch.no_grad()
def _see_through(teacher: VGGT, pixels: Tensor, device: torch.device) -> Floats:
    depth, points = teacher.to(device)(pixels[None].to(device))
    return torch.cat([depth.value[0], points.value[0]]).cpu().numpy()

"""A result as PNG, JPEG, PLY and JSON files."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glass_perception.arrays import Floats, Integers
from glass_perception.result import Result
from glass_perception.storage import write_files

IMAGE_FILES = {"mask": ".png", "boundary": ".png", "overlay": ".jpg"}
DEPTH_FILES = {"depth": ".png", "cloud": ".ply", "panes": ".json"}
PLY_FIELDS = {
    **dict.fromkeys(("x", "y", "z"), "float"),
    **dict.fromkeys(("red", "green", "blue", "glass"), "uchar"),
}
PLY_VERTEX = np.dtype(
    [(name, "<f4" if kind == "float" else "u1") for name, kind in PLY_FIELDS.items()]
)


def result_paths(folder: Path, stem: str, with_depth: bool) -> dict[str, Path]:
    files = IMAGE_FILES | DEPTH_FILES if with_depth else IMAGE_FILES
    return {kind: folder / f"{stem}_{kind}{suffix}" for kind, suffix in files.items()}


def write_result(result: Result, paths: dict[str, Path]) -> None:
    images = {
        "mask": result.mask * np.uint8(255),
        "boundary": result.boundary * np.uint8(255),
        "overlay": cv2.cvtColor(result.overlay, cv2.COLOR_RGB2BGR),
    }
    contents = {paths[kind]: _encoded(paths[kind], image) for kind, image in images.items()}
    if result.depth is not None and result.cloud is not None:
        panes = [pane.as_json() for pane in result.panes]
        contents[paths["depth"]] = _encoded(paths["depth"], _millimetres(result.depth))
        contents[paths["cloud"]] = _ply(result.cloud)
        contents[paths["panes"]] = (json.dumps({"panes": panes}, indent=1) + "\n").encode()
    write_files(contents)


def show_cloud(path: Path) -> None:
    import open3d  # an extra

    open3d.visualization.draw_geometries(
        [open3d.io.read_point_cloud(str(path))],
        window_name=path.name,
        lookat=[0, 0, 2],
        front=[0.3, -0.3, -1],
        up=[0, -1, 0],
        zoom=0.3,
    )


def _encoded(path: Path, image: Integers) -> bytes:
    whole, content = cv2.imencode(path.suffix, image)
    if not whole:  # OpenCV swallows its encoders' errors, and these images are valid
        raise MemoryError
    return content.tobytes()


def _millimetres(depth: Floats) -> Integers:
    """0 where unknown, or too far for 16 bits."""
    rounded = np.rint(depth * 1000)
    return np.where(rounded < 65535, rounded, 0).astype(np.uint16)


def _ply(cloud: NDArray[Any]) -> bytes:
    vertices = np.empty(len(cloud), PLY_VERTEX)
    for name in ("x", "y", "z", "glass"):
        vertices[name] = cloud[name]
    for name, shift in (("red", 16), ("green", 8), ("blue", 0)):
        vertices[name] = (cloud["rgb"] >> shift) & 255
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(cloud)}",
        *(f"property {kind} {name}" for name, kind in PLY_FIELDS.items()),
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertices.tobytes()

"""The camera model from a CameraInfo message or from ROS's calibration file."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from glass_perception.camera import Camera
from glass_perception.errors import GlassError
from glass_perception.sensors.headers import frame_of
from glass_perception.sensors.limits import check_size

# CameraInfo's fields, and what a calibration file calls them.
_FILE_KEYS = {
    "width": "image_width",
    "height": "image_height",
    "k": "camera_matrix",
    "d": "distortion_coefficients",
    "p": "projection_matrix",
    "distortion_model": "distortion_model",
    "binning_x": "binning_x",
    "binning_y": "binning_y",
}
# What an editor may have put before OpenCV's first line: a byte order mark, blanks and comments.
_OPENCV_PREAMBLE = re.compile(rb"(\xef\xbb\xbf)?(\s|#.*\n)*(?=%YAML:|<\?xml)")
_ROI_KEYS = ("x_offset", "y_offset", "width", "height")
_COEFFICIENT_COUNTS = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4, "fisheye": 4}


def read_camera(path: Path | str, *, rectified: bool = False) -> Camera:
    """Reads a calibration file of ROS or OpenCV, or a CameraInfo saved from `ros2 topic echo`."""
    try:
        document = _document(Path(path))
        if not isinstance(document, dict):
            raise GlassError("expected keys such as image_width and camera_matrix")
        saved = {key.lower(): value for key, value in document.items()}
        fields = {name: saved.get(key, saved.get(name)) for name, key in _FILE_KEYS.items()}
        if saved.get("fisheye_model") in (1, "1"):  # as OpenCV's calibration tutorial writes it
            fields["distortion_model"] = "fisheye"
        roi = saved.get("roi")
        return _camera(fields, roi if isinstance(roi, dict) else {}, rectified)
    except (OSError, yaml.YAMLError, GlassError) as error:
        cause = " ".join(str(error).split())
        raise GlassError(f"cannot use the camera calibration {path}: {cause}") from error


def _document(path: Path) -> Any:
    with path.open("rb") as file:
        preamble = _OPENCV_PREAMBLE.match(file.read(4096))
        file.seek(preamble.end() if preamble else 0)
        if not preamble:
            # BaseLoader leaves numbers as text: YAML 1.1 would not take 1e-05 for one.
            return next(yaml.load_all(file, yaml.BaseLoader), None)
        storage, text = cv2.FileStorage(), file.read().decode(errors="replace")
    try:
        storage.open(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return _stored(storage.root())
    except cv2.error as error:
        raise GlassError(f"OpenCV cannot read it: {error}") from error


def _stored(node: cv2.FileNode) -> Any:
    """A matrix comes as its rows, cols and data, as in ROS's file."""
    if node.isMap():
        names = node.keys()
        return {name: _stored(node.getNode(name)) for name in names}
    if node.isSeq():
        return [_stored(node.at(index)) for index in range(node.size())]
    return node.real() if node.isInt() or node.isReal() else node.string()


def camera_from_info(info: Any, *, rectified: bool = False) -> Camera:
    """The model of the images that a CameraInfo of ROS 1 or 2 describes."""
    return _camera(*_info_fields(info), rectified)


def info_content(info: Any) -> tuple[object, ...]:
    """All that is read of a CameraInfo but its stamp, in a form that can be compared."""
    fields, roi = _info_fields(info)
    return frame_of(info), roi, *(np.asarray(value).tobytes() for value in fields.values())


def _info_fields(info: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    fields = {name: getattr(info, name, getattr(info, name.upper(), None)) for name in _FILE_KEYS}
    return fields, {key: getattr(info.roi, key) for key in _ROI_KEYS}


def _camera(fields: Mapping[str, Any], roi: Mapping[str, Any], rectified: bool) -> Camera:
    width, height = (_whole(_FILE_KEYS[key], fields[key]) for key in ("width", "height"))
    check_size(width, height)
    fx, fy, cx, cy = _intrinsics(fields, rectified)
    left, top, roi_width, roi_height = (_whole(f"roi {key}", roi.get(key, 0)) for key in _ROI_KEYS)
    across, down = (_whole(key, fields[key] or 0) or 1 for key in ("binning_x", "binning_y"))
    width, height = (roi_width or width) // across, (roi_height or height) // down
    check_size(width, height)
    distortion, fisheye = ((), False) if rectified else _distortion(fields)
    return Camera(
        width=width,
        height=height,
        fx=fx / across,
        fy=fy / down,
        cx=(cx - left) / across,
        cy=(cy - top) / down,
        distortion=distortion,
        fisheye=fisheye,
    )


def _intrinsics(fields: Mapping[str, Any], rectified: bool) -> tuple[float, float, float, float]:
    # Drivers whose images need no rectification may leave P empty.
    key, columns = (
        ("p", 4) if rectified and any(_numbers(_FILE_KEYS["p"], fields["p"])) else ("k", 3)
    )
    name = _FILE_KEYS[key]
    matrix = _numbers(name, fields[key])
    if len(matrix) != 3 * columns:
        raise GlassError(f"{name} needs {3 * columns} numbers, not {len(matrix)}")
    fx, fy, cx, cy = matrix[0], matrix[columns + 1], matrix[2], matrix[columns + 2]
    if fx <= 0 or fy <= 0:
        raise GlassError(f"the camera is not calibrated ({name} has no focal length); calibrate it")
    if any(matrix[2 * columns : 2 * columns + 2]):
        raise GlassError(f"{name} must be given row by row, with a last row that starts 0, 0")
    return fx, fy, cx, cy


def _distortion(fields: Mapping[str, Any]) -> tuple[tuple[float, ...], bool]:
    model = str(fields["distortion_model"] or "").strip().lower()
    if fields["d"] is None and not model:
        return (), False
    values = _numbers(_FILE_KEYS["d"], fields["d"])
    fisheye = model in ("equidistant", "fisheye")
    if not fisheye and not any(values):
        return (), False
    # ROS's own parser takes a file without a model for plumb_bob.
    model = model or "plumb_bob"
    # OpenCV names no model, and Orbbec's driver gives k1, k2, p1, p2, k3 … k6 whatever it names.
    if model == "plumb_bob" and len(values) >= 8 and any(values[5:]):
        model = "rational_polynomial"
    elif fisheye and len(values) == 8 and not any(values[2:4]):
        values = values[:2] + values[4:]
    count = _COEFFICIENT_COUNTS.get(model)
    if count is None:
        known = ", ".join(_COEFFICIENT_COUNTS)
        raise GlassError(f"distortion_model must be one of {known}, not {model!r}")
    if any(values[count:]):
        raise GlassError(f"{model} has {count} coefficients, not {len(values)}")
    return (*values, *[0.0] * count)[:count], fisheye


def _numbers(name: str, value: Any) -> list[float]:
    matrix = value if isinstance(value, dict) else {"data": value}
    value = matrix.get("data")
    if value is None:
        raise GlassError(f"{name} is missing")
    try:
        numbers = [float(entry) for entry in ([value] if isinstance(value, str) else value)]
    except (TypeError, ValueError) as error:
        raise GlassError(f"{name} must be a list of numbers, not {value!r:.200}") from error
    if not all(map(math.isfinite, numbers)):
        raise GlassError(f"{name} holds a number that is not finite")
    if matrix.keys() >= {"rows", "cols"}:
        size = _whole(f"{name} rows", matrix["rows"]) * _whole(f"{name} cols", matrix["cols"])
        if size != len(numbers):
            raise GlassError(
                f"{name} needs {size} numbers, not {len(numbers)}; write decimals with a point"
            )
    return numbers


def _whole(name: str, value: Any) -> int:
    if value is None:
        raise GlassError(f"{name} is missing")
    digits = str(value).strip().removesuffix(".0")
    if not digits.isdecimal():
        raise GlassError(f"{name} must be a whole number, not {value!r:.200}")
    return int(digits)

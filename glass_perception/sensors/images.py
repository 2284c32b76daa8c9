"""Image and CompressedImage messages as colour and depth arrays."""

import io
import struct
from typing import Any

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from glass_perception.arrays import Floats, Pixels
from glass_perception.errors import GlassError
from glass_perception.sensors.headers import bytes_of
from glass_perception.sensors.limits import check_size
from glass_perception.sensors.rvl import decode_rvl

# Channels and conversion to RGB. OpenCV names a Bayer pattern by its second row, ROS by its first.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
_COLOUR_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    **{f"{name}8": ("u1", *layout) for name, layout in _LAYOUTS.items()},
    **{f"{name}16": ("u2", *layout) for name, layout in _LAYOUTS.items()},
    **dict.fromkeys(["uyvy", "yuv422"], ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(["yuyv", "yuv422_yuy2"], ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    "8uc1": ("u1", *_LAYOUTS["mono"]),
    "8uc3": ("u1", *_LAYOUTS["bgr"]),
    "8uc4": ("u1", *_LAYOUTS["bgra"]),
}
_DEPTH_ENCODINGS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
_DEPTH_HEADER = struct.Struct("<iff")  # of compressedDepth: an enum, then A and B
_FURTHEST = 50.0  # no depth camera sees only beyond so many metres, or within as many mm


def decode_colour(message: Any) -> Pixels:
    """H×W×3 RGB that shares no memory with the message."""
    if hasattr(message, "format"):
        return _compressed_colour(message)
    encoding = message.encoding.lower()
    if encoding not in _COLOUR_ENCODINGS:
        raise GlassError(
            f"the image's encoding {message.encoding!r} is not colour; "
            "set image to a topic in rgb8, bgr8, mono8, YUV 4:2:2 or Bayer"
        )
    kind, channels, conversion = _COLOUR_ENCODINGS[encoding]
    return _to_rgb(_raw(message, kind, channels), conversion)


def decode_depth(message: Any, metres_per_unit: float = 0.001) -> Floats:
    """H×W float32 metres along z, NaN where nothing was measured."""
    if hasattr(message, "format"):
        values = _compressed_depth(message)
    elif kind := _DEPTH_ENCODINGS.get(message.encoding.lower()):
        values = _raw(message, kind, 1)[..., 0]
    else:
        raise GlassError(
            f"the encoding {message.encoding!r} is not depth; set depth to a 16UC1 or 32FC1 topic"
        )
    return in_metres(values, 1 if values.dtype.kind == "f" else metres_per_unit)


def in_metres(values: Floats, metres_per_unit: float) -> Floats:
    depth: Floats = values.astype(np.float32)
    ceiling = np.inf if values.dtype.kind == "f" else 65535  # RealSense's other word for unknown
    depth[(depth <= 0) | (depth >= ceiling)] = np.nan
    depth *= np.float32(metres_per_unit)
    if values.dtype.kind == "f" and metres_per_unit == 1:
        _refuse_millimetres(depth[::8, ::8])
    return depth


def _refuse_millimetres(depth: Floats) -> None:
    measured = depth[~np.isnan(depth)]
    if measured.size and np.mean(measured > _FURTHEST) > 0.99:
        raise GlassError(
            f"float depth must be in metres, but its values are about {np.median(measured):.0f}, "
            "as if in millimetres; divide it by 1000, or give it as 16-bit integers"
        )


def _raw(message: Any, kind: str, channels: int) -> Pixels:
    width, height, data = int(message.width), int(message.height), bytes_of(message)
    check_size(width, height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    pixel = channels * dtype.itemsize
    step = int(message.step) or width * pixel
    if step < width * pixel or len(data) < step * (height - 1) + width * pixel:
        raise GlassError(
            f"a {width}×{height} {message.encoding} image with step {message.step} "
            f"does not fit its {len(data)} bytes; check the driver"
        )
    return np.ndarray((height, width, channels), dtype, data, 0, (step, pixel, dtype.itemsize))


def _to_rgb(pixels: Pixels, conversion: int | None) -> Pixels:
    if pixels.dtype != np.uint8:
        pixels = (pixels >> 8).astype(np.uint8)
    if conversion is None:
        return pixels.copy()
    try:
        return cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        height, width = pixels.shape[:2]
        raise GlassError(f"{width}×{height} is no valid size for the image's encoding") from error


def _compressed_colour(message: Any) -> Pixels:
    encoding, _, storage = message.format.lower().partition(";")
    if "compresseddepth" in storage or encoding in ("16uc1", "32fc1"):
        raise GlassError(
            f"the format {message.format!r} is not colour; set image to a colour topic"
        )
    pixels = _unpack(bytes_of(message))
    if pixels.ndim == 3:
        # OpenCV takes any array for BGR, so one that was given to it as RGB is stored swapped.
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if "compressed rgb" in storage else pixels
    mosaic = (
        encoding.startswith("bayer") and encoding in _COLOUR_ENCODINGS and "mono" not in storage
    )
    return _to_rgb(pixels, _COLOUR_ENCODINGS[encoding if mosaic else "mono8"][2])


def _compressed_depth(message: Any) -> Floats:
    described, data = message.format.lower(), bytes_of(message)
    payload = data[_DEPTH_HEADER.size :]
    has_header = "rvl" in described or payload[:4].tobytes() == b"\x89PNG"
    values = decode_rvl(payload) if "rvl" in described else _unpack(payload if has_header else data)
    if values.ndim != 2 or values.dtype == np.uint8:
        raise GlassError(
            f"the format {message.format!r} holds 8-bit pixels, not depth; "
            "use the raw or the compressedDepth topic"
        )
    if not (has_header and described.startswith("32fc1")):
        return values
    _, a, b = _DEPTH_HEADER.unpack(data[: _DEPTH_HEADER.size].tobytes())
    with np.errstate(all="ignore"):
        return np.where(values > 0, np.float32(a) / (values.astype(np.float32) - np.float32(b)), 0)


def _unpack(data: Pixels) -> Pixels:
    """Grey pixels as stored, and anything else as 8-bit RGB."""
    try:
        with Image.open(io.BytesIO(data.data), formats=("JPEG", "PNG", "TIFF", "WEBP")) as image:
            check_size(*image.size)
            as_stored = image.mode in ("RGB", "L", "F") or image.mode.startswith("I")
            return np.array(image if as_stored else image.convert("RGB"))
    except UnidentifiedImageError as error:
        raise GlassError("the data is not JPEG, PNG, TIFF or WebP; decode video first") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise GlassError(f"the compressed image cannot be decoded: {error}") from error

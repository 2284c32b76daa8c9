"""Choosing a camera's topics from those that a robot or a bag offers."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import takewhile
from typing import NamedTuple

from glass_perception.errors import GlassError
from glass_perception.settings.inputs import InputSettings


class Role(str, Enum):
    """What a topic gives to a frame."""

    IMAGE = "image"
    CAMERA_INFO = "camera_info"
    DEPTH = "depth"
    DEPTH_INFO = "depth_camera_info"
    SCAN = "scan"
    TF = "tf"
    TF_STATIC = "tf_static"


_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_INFOS = ("sensor_msgs/msg/CameraInfo",)
_TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
TYPES = {
    Role.IMAGE: _IMAGES,
    Role.CAMERA_INFO: _INFOS,
    Role.DEPTH: _IMAGES,
    Role.DEPTH_INFO: _INFOS,
    Role.SCAN: ("sensor_msgs/msg/LaserScan", "sensor_msgs/msg/PointCloud2"),
    Role.TF: _TRANSFORMS,
    Role.TF_STATIC: _TRANSFORMS,
}


class Preset(NamedTuple):
    """A driver's default topics."""

    root: str
    image: str
    depths: tuple[str, ...]  # best first; the driver publishes the last by default


PRESETS = {
    "realsense": Preset(
        "/camera/camera",
        "/color/image_raw",
        ("/aligned_depth_to_color/image_raw", "/depth/image_rect_raw"),
    ),
    "zed": Preset("/zed/zed_node", "/rgb/color/rect/image", ("/depth/depth_registered",)),
    "oak": Preset("/oak", "/rgb/image_raw", ("/stereo/image_raw",)),
    "orbbec": Preset("/camera", "/color/image_raw", ("/depth/image_raw",)),
    "gazebo": Preset("/rgbd_camera", "/image", ("/depth_image",)),
}

_TRANSPORTS = ("", "/compressedDepth", "/compressed")  # best first
_DEPTH = re.compile(r"depth(?!_?cam|ai)|/stereo/image_raw$", re.IGNORECASE)
_DERIVED = re.compile(r"mask|label|segment|confidence|overlay|boundary|disparity")


def is_rectified(topic: str) -> bool:
    """Whether a topic's name says that its images are rectified."""
    return not {"rect", "rectified"}.isdisjoint(re.split("[/_]", topic))


def choose_topics(
    offered: Mapping[str, str], settings: InputSettings, namespace: str = ""
) -> dict[Role, str]:
    """The topic of each role, given the type of each topic on offer.

    A topic that the settings name or imply is returned even if it is not on offer. Cameras are
    looked for only inside the namespace. Where the choice is not clear, the error lists it.
    """
    inside = namespace.rstrip("/") + "/"
    images = _sources(offered)
    depths = [
        name
        for name in images
        if name != _source(settings.image)  # a camera may have "depth" in its own name
        and (_DEPTH.search(name) or images[name].endswith("Depth"))
    ]
    colours = [name for name in images if name not in depths]
    local = [name for name in colours if name.startswith(inside)]
    preset = PRESETS.get(settings.camera)
    image = settings.image or (
        _preset_colour(preset, local, inside) if preset else _only_colour(local, inside)
    )
    depth = (
        settings.depth
        or (preset and _preset_depth(preset, image, depths))
        or _depth_beside(image, depths, colours)
    )
    info = settings.camera_info or _info_beside(image, offered, sole_camera=len(colours) == 1)
    has_depth = depth not in ("", "none")
    depth_info = settings.depth_camera_info or (
        _info_beside(depth, offered, sole_camera=False) if has_depth else ""
    )
    chosen = {
        Role.IMAGE: images.get(image, image),
        Role.CAMERA_INFO: info,
        Role.DEPTH: images.get(depth, depth),
        Role.DEPTH_INFO: depth_info if depth_info != info else "",
        Role.SCAN: settings.scan or _only_scan(offered, inside, needed=not has_depth),
        Role.TF: settings.tf or "/tf",
        Role.TF_STATIC: (settings.tf or "/tf") + "_static",
    }
    chosen = {role: topic for role, topic in chosen.items() if topic not in ("", "none")}
    for role, topic in chosen.items():
        if topic in offered and offered[topic] not in TYPES[role]:
            raise GlassError(
                f"{role.value} must be a {' or '.join(TYPES[role])} topic, "
                f"but {topic} is {offered[topic]}"
            )
    return chosen


def _source(topic: str) -> str:
    return topic.removesuffix("/compressed").removesuffix("/compressedDepth")


def _sources(offered: Mapping[str, str]) -> dict[str, str]:
    """Each image stream that a sensor may have made, with the topic of its best transport."""
    streams = sorted({_source(topic) for topic, kind in offered.items() if kind in _IMAGES})
    # The outputs of this package, from any node, are no camera.
    ours = {
        topic.rpartition("/")[0] for topic in offered if topic.endswith(("/clearing", "/panes"))
    }
    return {
        name: next(name + end for end in _TRANSPORTS if offered.get(name + end) in _IMAGES)
        for name in streams
        if not _DERIVED.search(name) and name.rpartition("/")[0] not in ours
    }


def _preset_colour(preset: Preset, colours: list[str], inside: str) -> str:
    default = inside[:-1] + preset.root + preset.image
    renamed = [name for name in colours if name.endswith(preset.image)]
    return _only(renamed, Role.IMAGE) if renamed and default not in renamed else default


def _preset_depth(preset: Preset, image: str, depths: list[str]) -> str:
    root, found, _ = image.rpartition(preset.image)
    names = [root + name for name in preset.depths]
    return next(filter(depths.__contains__, names), names[-1]) if found else ""


def _only_colour(colours: list[str], inside: str) -> str:
    if not colours:
        raise GlassError(f"no colour image topic is on offer under {inside}; set image or camera")
    colours = _preferring(colours, "color|colour|rgb")
    if len({name.rpartition("/")[0] for name in colours}) == 1:  # one camera behind image_proc
        colours = _preferring(colours, "/image_raw$")
    return _only(colours, Role.IMAGE)


def _depth_beside(image: str, depths: list[str], colours: list[str]) -> str:
    # Depth that is filed nearer to another colour topic is that camera's.
    own = [
        name
        for name in depths
        if all(_kinship(name, other) <= _kinship(name, image) for other in colours)
    ]
    if not own:
        return ""
    closest = max(_kinship(name, image) for name in own)
    own = [name for name in own if _kinship(name, image) == closest]
    return _only(_preferring(own, "to_color|to_rgb|registered"), Role.DEPTH)


def _info_beside(topic: str, offered: Mapping[str, str], *, sole_camera: bool) -> str:
    source = _source(topic)
    beside = [f"{source.rpartition('/')[0]}/camera_info", f"{source}/camera_info"]
    infos = [name for name, kind in offered.items() if kind in _INFOS and not _DEPTH.search(name)]
    elsewhere = infos if sole_camera and len(infos) == 1 else []
    return next(filter(offered.__contains__, beside + elsewhere), beside[0])


def _only_scan(offered: Mapping[str, str], inside: str, *, needed: bool) -> str:
    scans = [
        topic
        for topic, kind in offered.items()
        if kind == TYPES[Role.SCAN][0] and topic.startswith(inside)
    ]
    scans = _preferring(scans, f"^{re.escape(inside)}scan$")
    return _only(scans, Role.SCAN) if len(scans) == 1 or (scans and needed) else ""


def _kinship(topic: str, other: str) -> int:
    """How many leading folders two names share."""
    pairs = zip(topic.split("/")[:-1], other.split("/")[:-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _preferring(topics: list[str], pattern: str) -> list[str]:
    return [topic for topic in topics if re.search(pattern, topic)] or topics


def _only(topics: Iterable[str], role: Role) -> str:
    first, *others = sorted(topics)
    if others:
        none = "" if role is Role.IMAGE else " or to none"
        raise GlassError(
            f"several {role.value} topics fit; set {role.value} to one of "
            f"{', '.join([first, *others])}{none}"
        )
    return first

"""What a frame's topics are for, and what drivers call them."""

import re
from enum import Enum
from typing import NamedTuple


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
    images: tuple[str, ...]  # the usual name, then those of other versions and models
    depths: tuple[str, ...]  # best first; the driver publishes the last by default

    @property
    def image(self) -> str:
        return self.images[0]


PRESETS = {
    "realsense": Preset(
        "/camera/camera",
        ("/color/image_raw", "/color/image_rect_raw"),
        ("/aligned_depth_to_color/image_raw", "/depth/image_rect_raw"),
    ),
    "zed": Preset(
        "/zed/zed_node",
        ("/rgb/color/rect/image", "/rgb/image_rect_color"),
        ("/depth/depth_registered",),
    ),
    "oak": Preset("/oak", ("/rgb/image_raw", "/rgb/preview/image_raw"), ("/stereo/image_raw",)),
    "orbbec": Preset("/camera", ("/color/image_raw",), ("/depth/image_raw",)),
    "gazebo": Preset("/rgbd_camera", ("/image",), ("/depth_image",)),
}


def is_rectified(topic: str) -> bool:
    """Whether a topic's name says that its images are rectified."""
    return not {"rect", "rectified"}.isdisjoint(re.split("[/_]", topic))

"""Which messages make a frame, for the node and for replay."""

from dataclasses import dataclass

from glass_perception.settings.fields import Checked, setting

AUTO = "auto"


@dataclass(frozen=True, kw_only=True)
class InputSettings(Checked):
    camera: str = setting(
        "auto",
        "Driver whose topic names to expect. auto takes the only camera that is published.",
        choices=("auto", "realsense", "zed", "oak", "orbbec", "gazebo"),
    )
    image: str = setting("", "Colour topic, raw or compressed. Empty means the camera's.")
    camera_info: str = setting("", "Its CameraInfo topic. Empty means the one beside the image.")
    depth: str = setting(
        "", "Depth topic, raw or compressed, or none. Empty means the camera's, if it has one."
    )
    depth_camera_info: str = setting(
        "", "The depth's CameraInfo topic. Empty means the one beside the depth."
    )
    scan: str = setting(
        "",
        "LaserScan topic, a LiDAR's PointCloud2 topic, or none. "
        "Empty means the only LaserScan, if there is one.",
    )
    tf: str = setting(
        "",
        "Transform topic. Static transforms are read from this plus _static. "
        "Empty means the camera's robot's.",
    )
    odom_frame: str = setting(
        AUTO,
        "Continuous frame in which panes are remembered. "
        "auto finds it above the camera in TF. Empty means no memory.",
    )
    base_frame: str = setting(
        AUTO,
        "The robot's frame, with z up. auto finds it above the camera in TF. Empty means no robot.",
    )
    camera_frame: str = setting(
        "", "The colour camera's optical frame. Empty means the one in its headers."
    )
    image_kind: str = setting(
        "auto",
        "Whether the colour image is raw (K and D apply) or rectified (P applies). "
        "auto means rectified if the topic's name has the word rect.",
        choices=("auto", "raw", "rectified"),
    )
    depth_aligned: bool = setting(
        False, "Take the depth as aligned to the colour image even though their frame ids differ."
    )
    depth_scale: float = setting(
        0.001, "Size of one unit of 16-bit depth (m).", within=(0.00001, 0.1)
    )
    max_skew: float = setting(
        0.1, "Largest difference between the stamps of colour and depth (s).", within=(0.0, 1.0)
    )
    max_wait: float = setting(
        0.5, "Longest that an image waits for its depth and transforms (s).", within=(0.0, 5.0)
    )

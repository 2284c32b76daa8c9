"""The topic lists of real drivers and robots."""

from functools import cache

import yaml
from support.reference import ROOT

FOLDER = ROOT / "test" / "sensors" / "graphs"
COMPRESSED = "sensor_msgs/msg/CompressedImage"
# image_transport advertises every installed transport, whatever the image holds.
TRANSPORTS = {
    "": "sensor_msgs/msg/Image",
    "/compressed": COMPRESSED,
    "/compressedDepth": COMPRESSED,
    "/zstd": COMPRESSED,
    "/not_yet_invented": COMPRESSED,
    "/theora": "theora_image_transport/msg/Packet",
    "/ffmpeg": "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
    "/foxglove": "foxglove_msgs/msg/CompressedVideo",
}


def offered_by(*names, under=""):
    """The type of each topic that these publish together."""
    offered = {}
    for name in names:
        graph = _read(name)
        offered |= graph["topics"]
        for image in graph["images"]:
            offered |= {image + end: kind for end, kind in TRANSPORTS.items()}
    return {under + topic: kind for topic, kind in offered.items()}


@cache
def _read(name):
    return yaml.safe_load((FOLDER / f"{name}.yaml").read_text("utf-8"))

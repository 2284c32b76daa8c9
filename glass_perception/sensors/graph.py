"""What the names of a robot's topics tell: which are one stream, one camera or one robot."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import takewhile

from glass_perception.sensors.topics import PRESETS, TYPES, Role

COMPRESSED = TYPES[Role.IMAGE][1]
_TRANSPORT = re.compile(r"/compressed(Depth)?$")
_DEPTH = re.compile(r"depth(?!_?cam|ai)|/stereo/image_raw$", re.IGNORECASE)
_NO_SENSOR = re.compile(r"/_|visuali[sz]")  # ROS hides names that start with an underscore
_DERIVED = re.compile(r"mask|label|segment|confidence|overlay|boundary|disparity")
# The folders in which a driver files the streams of one device.
_LENS = re.compile(
    r"/(colou?r|rgb|left|right|stereo|infra|ir|fisheye|mono)\d?(_raw|_rect|_gray|_ir)*/"
)


class Graph:
    """The sensors among the topics on offer, which are given with their types."""

    def __init__(self, offered: Mapping[str, str]) -> None:
        self.offered = offered
        ours = {folder(topic) for topic in offered if topic.endswith(("/clearing", "/panes"))}
        self._sensors = {
            topic: kind
            for topic, kind in sorted(offered.items())
            if not _NO_SENSOR.search(topic) and folder(stream_of(topic)) not in ours
        }
        images = [name for name in self.of_type(*TYPES[Role.IMAGE]) if not _DERIVED.search(name)]
        streams = dict.fromkeys(map(stream_of, images))
        self.unreadable = [topic for topic in images if self._is_other_transport(topic, streams)]
        self.streams = [name for name in streams if name not in self.unreadable]
        # A robot is a namespace with transforms of its own.
        self.robots = {
            folder(topic)
            for topic in self.of_type(*TYPES[Role.TF])
            if topic.endswith(("/tf", "/tf_static"))
        }

    def of_type(self, *kinds: str) -> list[str]:
        return [topic for topic, kind in self._sensors.items() if kind in kinds]

    def is_depth(self, stream: str) -> bool:
        return names_depth(stream) or self.topic(stream, Role.IMAGE).endswith("/compressedDepth")

    def topic(self, stream: str, role: Role) -> str:
        """A stream's best transport. Each is advertised with both, but only one fits it."""
        ends = ["/compressed", "/compressedDepth"]
        topics = [stream + end for end in ["", *(ends[::-1] if role is Role.DEPTH else ends)]]
        return next((each for each in topics if self.offered.get(each) in TYPES[role]), stream)

    def info(self, stream: str) -> str:
        """The name of the camera info beside a stream, whether or not it is on offer."""
        beside = [f"{folder(stream)}/camera_info", f"{stream}/camera_info"]
        return next(filter(self.offered.__contains__, beside), beside[0])

    def cameras(self, colours: Iterable[str]) -> list[str]:
        """The main stream of each device, or all of its streams that could be that."""
        devices = defaultdict(list)
        for name in colours:
            devices[device(name)].append(name)
        mains = [name for root, names in devices.items() for name in _main_streams(root, names)]
        if len({folder(folder(name)) for name in mains}) == 1:  # one driver's, as on Spot
            mains = preferring(mains, "_(colou?r|rgb)/[^/]+$")
        # Other nodes' pictures come without a calibration.
        return [name for name in mains if self.info(name) in self.offered] or mains

    def robots_above(self, name: str) -> list[str]:
        """Nearest first."""
        return [each for each in folders_above(name) if each in self.robots]

    def _is_other_transport(self, topic: str, streams: Collection[str]) -> bool:
        above = folder(topic)
        under_image = above in streams or "image" in above.rpartition("/")[2]
        plain = self.offered[topic] == COMPRESSED and topic == stream_of(topic)
        return plain and (under_image or topic.endswith("/zstd"))


def stream_of(topic: str) -> str:
    """The name that the transports of one image share."""
    return _TRANSPORT.sub("", topic)


def names_depth(topic: str) -> bool:
    return bool(_DEPTH.search(topic))


def device(stream: str) -> str:
    """The folder of the camera that makes a colour stream."""
    lens = _LENS.search(stream)
    return stream[: lens.start()] if lens else folder(stream)


def folder(name: str) -> str:
    return name.rpartition("/")[0]


def folders_above(name: str) -> list[str]:
    """Nearest first. The root is the empty string."""
    return [folder(name), *folders_above(folder(name))] if name else []


def kinship(name: str, other: str) -> tuple[int, int]:
    """How many leading folders two names share, and how many anywhere."""
    ours, theirs = folder(name).split("/"), folder(other).split("/")
    leading = takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))
    return len(list(leading)), len(set(ours) & set(theirs))


def preferring(topics: list[str], pattern: str) -> list[str]:
    return [topic for topic in topics if re.search(pattern, topic)] or topics


def _main_streams(root: str, names: list[str]) -> list[str]:
    # What lies beside a raw image was made from it, as by image_proc.
    names = [
        name
        for name in names
        if name.endswith("/image_raw") or f"{folder(name)}/image_raw" not in names
    ]
    names = preferring(names, f"^{re.escape(root)}/.*(colou?r|rgb)")
    usual = (root + image for preset in PRESETS.values() for image in preset.images)
    return next(([name] for name in usual if name in names), names)

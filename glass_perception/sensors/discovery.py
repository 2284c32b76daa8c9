"""Choosing a camera's topics from those that a robot or a bag offers."""

from collections.abc import Iterable, Mapping

from glass_perception.errors import GlassError
from glass_perception.sensors.graph import (
    Graph,
    device,
    folder,
    folders_above,
    kinship,
    names_depth,
    preferring,
    stream_of,
)
from glass_perception.sensors.topics import PRESETS, TYPES, Preset, Role
from glass_perception.settings.inputs import InputSettings

_DEFAULT_ROOTS = {preset.root for preset in PRESETS.values()}


def choose_topics(
    offered: Mapping[str, str], settings: InputSettings, namespace: str = ""
) -> dict[Role, str]:
    """The topic of each role, given the type of each topic on offer.

    A topic that the settings name or imply is returned even if it is not on offer. Where the choice
    is not clear, the error lists it.
    """
    graph, home = Graph(offered), namespace.rstrip("/")
    image = settings.image or _choose_image(graph, settings.camera, home)
    stream = stream_of(image)
    tf = settings.tf or _choose_tf(graph, stream, home)
    own = _without_other_robots(graph, stream, folder(tf))
    # A camera may have "depth" in its own name.
    depths = [name for name in own.streams if name != stream and own.is_depth(name)]
    colours = [name for name in own.streams if name not in depths]
    depth = settings.depth or _choose_depth(stream, depths, colours, PRESETS.get(settings.camera))
    has_depth = depth not in ("", "none")
    info = settings.camera_info or _choose_info(own, stream, sole_camera=len(colours) == 1)
    depth_info = settings.depth_camera_info or (graph.info(stream_of(depth)) if has_depth else "")
    nearby = [*folders_above(stream)[:-1], home, folder(tf)]
    chosen = {
        Role.IMAGE: graph.topic(image, Role.IMAGE),
        Role.CAMERA_INFO: info,
        Role.DEPTH: graph.topic(depth, Role.DEPTH),
        Role.DEPTH_INFO: depth_info if depth_info != info else "",
        Role.SCAN: settings.scan or _choose_scan(own, home, nearby, needed=not has_depth),
        Role.TF: tf,
        Role.TF_STATIC: "" if tf == "none" else f"{tf}_static",
    }
    chosen = {role: topic for role, topic in chosen.items() if topic not in ("", "none")}
    for role, topic in chosen.items():
        _check_readable(offered, role, topic)
    return chosen


def doubts(
    offered: Mapping[str, str], settings: InputSettings, namespace: str, topics: Mapping[Role, str]
) -> dict[str, str]:
    """Warnings, by setting, that other topics than those in use may be the ones that are meant."""
    graph, found = Graph(offered), {}
    if (image := topics.get(Role.IMAGE)) and not settings.image:
        fitting = _fitting_images(graph, settings.camera, namespace.rstrip("/"))
        if others := [name for name in fitting if name != stream_of(image)]:
            found["image"] = (
                f"Using {image}, but there is also {', '.join(others)}: set image, "
                "or the next start may take another camera or none"
            )
    tf = topics.get(Role.TF)
    elsewhere = [name for robot in sorted(graph.robots) if (name := f"{robot}/tf") in offered]
    if tf and tf not in offered and elsewhere:
        found["tf"] = (
            f"Nothing is published on {tf}: set tf if this robot's is {' or '.join(elsewhere)}"
        )
    return found


def _choose_image(graph: Graph, camera: str, home: str) -> str:
    if fitting := _fitting_images(graph, camera, home):
        return _only(fitting, Role.IMAGE)
    if preset := PRESETS.get(camera):
        return home + preset.root + preset.image
    if unreadable := [topic for topic in _inside(home, graph.unreadable) if not names_depth(topic)]:
        raise _unreadable(unreadable[0])
    outside = _fitting_images(graph, camera, "")
    remedy = f"set image to {' or '.join(outside)}" if outside else "set image or camera"
    raise GlassError(f"no colour image topic is on offer under {home}/; {remedy}")


def _fitting_images(graph: Graph, camera: str, home: str) -> list[str]:
    colours = [name for name in graph.streams if not graph.is_depth(name)]
    local = _inside(home, colours)
    if not local and graph.robots == {home}:  # the only robot's driver ignores the namespace
        local = [name for name in colours if device(name) in _DEFAULT_ROOTS]
    if not (preset := PRESETS.get(camera)):
        return graph.cameras(local)
    by_root = {
        name.removesuffix(end): name
        for end in reversed(preset.images)
        for name in local
        if name.endswith(end)
    }
    default = by_root.get(home + preset.root)
    return [default] if default else list(by_root.values())


def _choose_tf(graph: Graph, image: str, home: str) -> str:
    above = dict.fromkeys(
        [*filter(None, graph.robots_above(image)), *graph.robots_above(f"{home}/")]
    )
    if own := [f"{robot}/tf" for robot in above]:
        return next(filter(graph.offered.__contains__, own), own[0])
    # A camera in a namespace may be that of a robot whose transforms have yet to start.
    in_no_namespace = device(image) in _DEFAULT_ROOTS or not folder(device(image))
    if graph.robots and in_no_namespace:
        return _only((f"{robot}/tf" for robot in graph.robots), Role.TF)
    return "/tf"


def _without_other_robots(graph: Graph, image: str, robot: str) -> Graph:
    own = {*folders_above(image), *folders_above(f"{robot}/")}
    offered = graph.offered.items()
    return Graph({name: kind for name, kind in offered if own.issuperset(graph.robots_above(name))})


def _choose_depth(image: str, depths: list[str], colours: list[str], preset: Preset | None) -> str:
    usual = preset and [
        image.removesuffix(end) + depth
        for end in preset.images
        for depth in preset.depths
        if image.endswith(end)
    ]
    if not usual:
        return _depth_beside(image, depths, colours)
    return next(filter(depths.__contains__, usual), usual[-1])


def _depth_beside(image: str, depths: list[str], colours: list[str]) -> str:
    # Depth that is filed nearer to another colour topic is that camera's.
    own = [
        name
        for name in depths
        if all(kinship(name, other) <= kinship(name, image) for other in colours)
    ]
    if not own:
        return ""
    closest = max(kinship(name, image) for name in own)
    own = [name for name in own if kinship(name, image) == closest]
    return _only(preferring(own, "to_color|to_rgb|registered"), Role.DEPTH)


def _choose_info(graph: Graph, image: str, *, sole_camera: bool) -> str:
    beside = graph.info(image)
    infos = [name for name in graph.of_type(*TYPES[Role.CAMERA_INFO]) if not names_depth(name)]
    return infos[0] if sole_camera and len(infos) == 1 and beside not in graph.offered else beside


def _choose_scan(graph: Graph, home: str, nearby: list[str], *, needed: bool) -> str:
    scans = _inside(home, graph.of_type(TYPES[Role.SCAN][0]))
    scans = next(([name] for each in nearby if (name := f"{each}/scan") in scans), scans)
    return _only(scans, Role.SCAN) if len(scans) == 1 or (scans and needed) else ""


def _check_readable(offered: Mapping[str, str], role: Role, topic: str) -> None:
    if topic in offered and offered[topic] not in TYPES[role]:
        raise GlassError(
            f"{role.value} must be a {' or '.join(TYPES[role])} topic, "
            f"but {topic} is {offered[topic]}"
        )
    if topic.endswith("/zstd"):
        raise _unreadable(topic)


def _unreadable(topic: str) -> GlassError:
    return GlassError(
        f"the transport of {topic} cannot be read; "
        f"use {folder(topic)} raw, or with compressed or compressedDepth"
    )


def _inside(home: str, names: list[str]) -> list[str]:
    return [name for name in names if name.startswith(f"{home}/")]


def _only(topics: Iterable[str], role: Role) -> str:
    first, *others = sorted(topics)
    if others:
        none = "" if role is Role.IMAGE else " or to none"
        raise GlassError(
            f"several {role.value} topics fit; set {role.value} to one of "
            f"{', '.join([first, *others])}{none}"
        )
    return first

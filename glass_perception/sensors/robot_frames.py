"""Finding the odometry frame and the base frame of the robot that carries a camera."""

import re
from typing import NamedTuple

from glass_perception.errors import GlassError
from glass_perception.sensors.headers import frame_name
from glass_perception.sensors.transforms import TransformTree
from glass_perception.settings.inputs import AUTO, InputSettings

_ODOM, _BASE = "odom", "base_link"  # REP 105's names
_TRUNK = "body"  # of a legged robot
_ODOMS = re.compile(r"(.*[/_]|)odom(?:_combined|_frame)?")
_BASES = re.compile(rf"(.*[/_]|)({_BASE}|base_footprint|{_TRUNK})")
_WORLDS = re.compile(r"(.*[/_]|)(?:map|world|earth)")


class Choice(NamedTuple):
    """A frame's name. If that is empty and there is no problem, the frame is switched off."""

    name: str = ""
    problem: str = ""  # why none was found
    advice: str = ""

    def required(self) -> str:
        if self.problem:
            raise GlassError(self.problem)
        return self.name


class RobotFrames(NamedTuple):
    odom: Choice = Choice()
    base: Choice = Choice()


def find_frames(tree: TransformTree, camera: str, settings: InputSettings) -> RobotFrames:
    """REP 105's plain names come first wherever they can be this robot's."""
    above = tree.ancestors(camera)
    # For each frame that is joined to the camera: how many links above the camera it branches off.
    forks = {
        frame: min(map(above.index, shared))
        for frame in tree.frames()
        if _ODOMS.fullmatch(frame) or _BASES.fullmatch(frame)
        if (shared := set(tree.ancestors(frame)).intersection(above))
    }
    odom, base = Choice(frame_name(settings.odom_frame)), Choice(frame_name(settings.base_frame))
    if odom.name == AUTO:
        odom = _only(_odometry_frames(above, forks), _ODOM, "odom_frame", above)
    if base.name == AUTO:
        base = _only(_base_frames(above, forks, odom.name), _BASE, "base_frame", above)
        if base.name.endswith(_TRUNK):
            base = base._replace(
                advice=f"{base.name} is taken for the base frame, but stands above the floor: "
                f"set floor_offset to its height, and base_frame to {base.name}"
            )
    return RobotFrames(odom, base)


def _odometry_frames(above: list[str], forks: dict[str, int]) -> list[str]:
    found = [frame for frame in above[1:] if _ODOMS.fullmatch(frame)]
    # One that branches off higher than all of these is another robot's.
    if _ODOM in forks and (not found or forks[_ODOM] <= above.index(found[-1])):
        return [_ODOM]
    # Spot hangs its odometry under its body, if another frame is made the root.
    top = _top_of_robot(above, "")
    return found or [frame for frame in forks if _ODOMS.fullmatch(frame) and forks[frame] < top]


def _base_frames(above: list[str], forks: dict[str, int], odom: str) -> list[str]:
    top, named = _top_of_robot(above, odom), _ODOMS.fullmatch(odom)
    own_prefix = named[1] if named else ""
    if forks.get(_BASE, top) < top:
        return [_BASE]
    # With an underscore, any other prefix is that of a part, as in gripper_body.
    fitting = [
        (match[1], match[2], frame)
        for frame in forks
        if (match := _BASES.fullmatch(frame)) and forks[frame] < top
        if match[1] == own_prefix or not match[1].endswith("_")
    ]
    carrying = [entry for entry in fitting if entry[2] in above]
    # Some robots hang base_link and base_footprint side by side under odom.
    if _BASE in forks and not own_prefix and not any(prefix for prefix, _, _ in carrying):
        return [_BASE]
    order = (_BASE, "base_footprint", _TRUNK)
    best: dict[str, str] = {}
    for prefix, _, frame in sorted(carrying or fitting, key=lambda entry: order.index(entry[1])):
        best.setdefault(prefix, frame)
    return sorted(best.values())


def _top_of_robot(above: list[str], odom: str) -> int:
    """How many of the frames above the camera, itself included, move with the robot."""
    fixed = (
        index
        for index, frame in enumerate(above)
        if frame == odom or _ODOMS.fullmatch(frame) or _WORLDS.fullmatch(frame)
    )
    return next(fixed, len(above))


def _only(found: list[str], usual: str, setting: str, above: list[str]) -> Choice:
    if len(found) == 1:
        return Choice(found[0])
    if found:
        return Choice(problem=f"several frames fit; set {setting} to one of {', '.join(found)}")
    held = f", which hangs under {', '.join(above[1:])}" if above[1:] else ""
    return Choice(
        problem=f"TF does not join {usual!r} and {above[0]!r}{held}; publish it, or set {setting}"
    )

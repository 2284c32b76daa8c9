"""What the camera's images can be trusted to show."""

from dataclasses import dataclass

from glass_perception.settings.fields import Checked, setting


@dataclass(frozen=True, kw_only=True)
class SeeingSettings(Checked):
    blind_timeout: float = setting(
        1.0,
        "Time with images too poor to find glass in, after which nothing is published (s). "
        "0 means never, for robots that must drive in the dark on remembered glass.",
        within=(0.0, 3600.0),
        live=True,
    )
    body_range: float = setting(
        0.35,
        "Whatever stays at a smaller depth than this is the robot's own body (m). 0 means nothing.",
        within=(0.0, 2.0),
    )
    body_mask: str = setting(
        "", "Image file, white where the camera sees the robot's own body and black elsewhere."
    )

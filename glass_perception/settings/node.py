"""The node's parameters."""

from dataclasses import dataclass

from glass_perception.settings import Settings
from glass_perception.settings.fields import setting
from glass_perception.settings.inputs import InputSettings


@dataclass(frozen=True, kw_only=True)
class NodeSettings(Settings, InputSettings):
    autostart: bool = setting(
        True, "Configure and activate at once. false leaves that to a lifecycle manager."
    )
    camera_timeout: float = setting(
        2.0,
        "Time without an image after which the diagnostics report an error (s).",
        within=(0.1, 600.0),
        live=True,
    )
    max_rate: float = setting(
        0.0,
        "Most frames to process in a second. 0 means as many as the computer can.",
        within=(0.0, 1000.0),
        live=True,
    )

"""Typed settings: the one source of ROS parameters, command-line options and their docs."""

from dataclasses import dataclass

from glass_perception.settings.mapping import MappingSettings
from glass_perception.settings.network import NetworkSettings
from glass_perception.settings.seeing import SeeingSettings


@dataclass(frozen=True, kw_only=True)
class Settings(MappingSettings, SeeingSettings, NetworkSettings):
    """Everything that the pipeline can be told."""

"""Subscriptions that follow what is published, and how."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rclpy.exceptions import NameValidationException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from glass_perception.errors import GlassError
from glass_perception.ros.factory import message_class
from glass_perception.sensors.discovery import choose_topics, doubts
from glass_perception.sensors.graph import COMPRESSED, stream_of
from glass_perception.sensors.topics import TYPES, Role
from glass_perception.settings.inputs import InputSettings

# With shorter queues, a busy machine loses large images that are still arriving in fragments.
_QUEUE_LENGTHS = dict.fromkeys(Role, 5) | {Role.TF: 100, Role.TF_STATIC: 100}
_TF_BATCH = 0.01  # seconds
_UNMATCHED = 2.0  # seconds of silence after which a new subscription is made again
_SENSOR_TYPES = {kind for kinds in TYPES.values() for kind in kinds}


class _Offer(NamedTuple):
    topic: str
    kind: str
    reliable: bool
    latched: bool


class Subscriptions:
    """Matches each publisher's reliability.

    A reliable subscriber gets nothing from a best-effort driver, and a best-effort one loses most
    large images from a reliable driver.
    """

    def __init__(
        self, node: Any, settings: InputSettings, receive: Callable[[Role, Any], None]
    ) -> None:
        self.topics: dict[Role, str] = {}
        self.problem = ""  # why the topics could not be chosen
        self.warnings: dict[str, str] = {}
        self._node = node
        self._receive = receive
        self._open: dict[Role, dict[_Offer, Any]] = {role: {} for role in Role}  # the newest last
        self._transforms: dict[str, str] = {}  # the type of each such topic that was ever offered
        self._transforms_at = 0.0
        self._unheard_since: dict[Role, float] = {}
        named: dict[str, Any] = {
            role.value: self._resolved(role, getattr(settings, role.value))
            for role in Role
            if role is not Role.TF_STATIC
        }
        self._given = self._settings = replace(settings, **named)

    def refresh(self) -> None:
        """Looks at the ROS graph again."""
        offered, namespace = self._offered(), self._node.get_namespace()
        # While a robot's transforms restart, another robot's must not take their place.
        self._transforms |= {name: kind for name, kind in offered.items() if kind in TYPES[Role.TF]}
        try:
            self.topics = choose_topics(self._transforms | offered, self._settings, namespace)
            self.problem = ""
        except GlassError as error:
            self.problem = str(error)
        self.warnings = doubts(self._transforms | offered, self._given, namespace, self.topics)
        for role in Role:
            self._subscribe(role, self.topics.get(role))
        if os.environ.get("ROS_DISCOVERY_SERVER"):
            self._renew_unheard()

    def close(self) -> None:
        for role in Role:
            self._subscribe(role, None)

    def _offered(self) -> dict[str, str]:
        named = vars(self._settings).values()
        return {
            topic: publishers[0].topic_type
            for topic, kinds in self._node.get_topic_names_and_types()
            if topic in named or not _SENSOR_TYPES.isdisjoint(kinds)
            if (publishers := self._node.get_publishers_info_by_topic(topic))
        }

    def _subscribe(self, role: Role, topic: str | None) -> None:
        opened = self._open[role]
        current = next(reversed(opened), None)
        offer = None
        if topic:
            # A subscription outlasts its publisher, to hear the first message when that comes back.
            kept = current if current and current.topic == topic else _guess(role, topic)
            offer = self._offer(role, topic) or kept
        if offer == current:
            return
        # A discovery server does not always match a subscriber that takes another's place, so one
        # that differs only in its quality of service stays until the new one is heard.
        if not (offer and current and (offer.topic, offer.kind) == (current.topic, current.kind)):
            self._keep_only(role, None)
        if offer:
            opened[offer] = opened.pop(offer, None) or self._create(role, offer)
            if not current or current.topic != topic:
                self._node.get_logger().info(f"{role.value}: {topic}")

    def _renew_unheard(self) -> None:
        """A discovery server can overlook subscriptions that come in a burst, so one at a time."""
        overdue = time.monotonic() - _UNMATCHED
        for role, since in sorted(self._unheard_since.items(), key=lambda entry: entry[1]):
            if since < overdue and (opened := self._open[role]):
                offer, old = opened.popitem()
                opened[offer] = self._create(role, offer)
                self._node.destroy_subscription(old)
                return

    def _create(self, role: Role, offer: _Offer) -> Any:
        self._unheard_since[role] = time.monotonic()
        profile = QoSProfile(depth=_QUEUE_LENGTHS[role])
        if not offer.reliable:
            profile.reliability = ReliabilityPolicy.BEST_EFFORT
        if offer.latched:
            profile.durability = DurabilityPolicy.TRANSIENT_LOCAL
        kind, callback = message_class(offer.kind), partial(self._deliver, role, offer)
        raw = role is Role.TF  # rclpy takes long to make objects of a robot's every joint
        return self._node.create_subscription(kind, offer.topic, callback, profile, raw=raw)

    def _keep_only(self, role: Role, offer: _Offer | None) -> None:
        for other in self._open[role].keys() - {offer}:
            self._node.destroy_subscription(self._open[role].pop(other))

    def _deliver(self, role: Role, offer: _Offer, message: Any) -> None:
        if not (subscription := self._open[role].get(offer)):
            return  # it was closed after the executor had taken this message
        if offer == next(reversed(self._open[role])):
            self._keep_only(role, offer)
            self._unheard_since.pop(role, None)
        if role is Role.TF:  # a round of the executor costs more than a transform does
            time.sleep(max(self._transforms_at + _TF_BATCH - time.monotonic(), 0))
            self._transforms_at = time.monotonic()
        self._receive(role, message)
        # The executor takes one message a topic each round, so on a busy machine TF would fall
        # seconds behind the images.
        for _ in range(_QUEUE_LENGTHS[role] - 1):
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if not taken:
                break
            self._receive(role, taken[0])
        # Once a sensor is heard, another one's coming or going must not change the choice.
        if role in (Role.IMAGE, Role.DEPTH, Role.SCAN) and not getattr(self._settings, role.value):
            choice: dict[str, Any] = {role.value: stream_of(self.topics[role])}
            self._settings = replace(self._settings, **choice)

    def _offer(self, role: Role, topic: str) -> _Offer | None:
        publishers = self._node.get_publishers_info_by_topic(topic)
        publishers = [entry for entry in publishers if entry.topic_type in TYPES[role]]
        if not publishers:
            return None
        profiles = [entry.qos_profile for entry in publishers]
        latched = [entry.durability == DurabilityPolicy.TRANSIENT_LOCAL for entry in profiles]
        return _Offer(
            topic,
            publishers[0].topic_type,
            all(entry.reliability == ReliabilityPolicy.RELIABLE for entry in profiles),
            any(latched) if role is Role.TF_STATIC else all(latched),
        )

    def _resolved(self, role: Role, topic: str) -> str:
        """An absolute name. A role may also be remapped, as in `-r image:=/camera/image`."""
        if topic == "none":
            return topic
        unnamed = ["/tf", "tf"] if role is Role.TF else [role.value]  # Nav2 remaps /tf:=tf
        for name in [topic] if topic else unnamed:
            try:
                plain = expand_topic_name(name, self._node.get_name(), self._node.get_namespace())
                resolved: str = self._node.resolve_topic_name(name)
            except (NameValidationException, ValueError, RuntimeError) as error:
                raise GlassError(f"{role.value} must be a topic name, not {topic!r}") from error
            if topic or resolved != plain:
                return resolved
        return ""


def _guess(role: Role, topic: str) -> _Offer:
    """A discovery server tells a plain client of a publisher only once it has subscribed."""
    kind = TYPES[role][0] if topic == stream_of(topic) else COMPRESSED
    # tf2's own quality of service, since a second subscription is not always matched there.
    reliable = role in (Role.TF, Role.TF_STATIC)
    return _Offer(topic, kind, reliable, latched=role is Role.TF_STATIC)

"""Choosing which of a bag's messages to replay."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from glass_perception.bags.job import Job
from glass_perception.bags.pace import Pace
from glass_perception.bags.reader import Bag, Record, absolute
from glass_perception.errors import GlassError
from glass_perception.sensors.discovery import choose_topics
from glass_perception.sensors.headers import SECOND
from glass_perception.sensors.topics import Role
from glass_perception.settings.inputs import InputSettings

_MARGIN = 2  # seconds around the time range, for the depth and transforms of its frames
_MOST_STATIC = 100
_MOST_LISTED = 12
_LATCHED = (Role.TF_STATIC, Role.CAMERA_INFO, Role.DEPTH_INFO)


class Playback:
    """A camera's messages in a time range, as a robot of a given speed would take them."""

    def __init__(self, bag: Bag, job: Job) -> None:
        self.topics = _choose(bag, job.inputs, job.masks)
        self.dropped = 0  # images, for the rate
        self._bag, self._pace = bag, Pace(job.rate)
        self._roles = {topic: role for role, topic in self.topics.items() if topic in bag.kinds}
        duration = (bag.last_ns - bag.first_ns) / SECOND
        self.start_s, self.end_s = job.start, min(job.end or duration, duration)
        if not 0 <= self.start_s <= self.end_s:
            raise GlassError(f"--start must be before --end, and in the bag's {duration:.1f} s")
        self._start_ns = bag.first_ns + round(job.start * SECOND)

    def __iter__(self) -> Iterator[tuple[Role, Record, float]]:
        """Each message with its time in the bag (s). Those from before the start are moved up."""
        records = self._bag.records({topic: self._since(topic) for topic in self._roles})
        for record in chain(self._latched(), records):
            log_ns, role = max(record.log_ns, self._start_ns), self._roles[record.channel.topic]
            seconds = (log_ns - self._bag.first_ns) / SECOND
            if seconds > self.end_s + _MARGIN:
                return
            if role is Role.IMAGE and seconds > self.end_s:
                continue
            if role is Role.IMAGE and not self._pace.due(seconds):
                self.dropped += 1
            else:
                yield role, record._replace(log_ns=log_ns), seconds

    def _latched(self) -> Iterator[Record]:
        """A robot has these from the start, though a recorder may get them after some images."""
        for topic, role in self._roles.items():
            if role in _LATCHED:
                count = _MOST_STATIC if role is Role.TF_STATIC else 1
                for record in reversed(list(islice(self._bag.records({topic: 0}), count))):
                    if record.log_ns > self._start_ns:
                        yield record._replace(log_ns=self._start_ns)

    def _since(self, topic: str) -> int:
        role, counts = self._roles[topic], self._bag.counts
        seldom = counts[topic] < counts[self.topics[Role.IMAGE]] / 2
        if role is Role.TF_STATIC or (role in _LATCHED and seldom):
            return 0
        return self._start_ns if role is Role.IMAGE else self._start_ns - _MARGIN * SECOND


def _choose(bag: Bag, settings: InputSettings, masks: str) -> dict[Role, str]:
    typed: dict[str, Any] = {
        role.value: absolute(topic)
        for role in Role
        if (topic := getattr(settings, role.value, "")) not in ("", "none")
    }
    offered = {topic: kind for topic, kind in bag.kinds.items() if topic != absolute(masks)}
    try:
        topics = choose_topics(offered, replace(settings, **typed))
    except GlassError as error:
        if str(error).startswith("no colour"):
            raise GlassError(f"the bag has no colour images; {_contents(bag)}") from error
        raise GlassError(re.sub(r"; set (\w+) ", r"; set --\1 ", str(error))) from error
    if Role.IMAGE not in topics:
        raise GlassError("--image must name a topic")
    for role, topic in topics.items():
        # Parameter files name /tf for robots and bags that have no transforms, too.
        needed = role is Role.IMAGE or (role.value in typed and topic != "/tf")
        if needed and topic not in bag.kinds:
            raise GlassError(f"the bag has no messages on {topic}; {_contents(bag)}")
    return topics


def _contents(bag: Bag) -> str:
    topics = sorted(bag.kinds, key=lambda topic: ("Image" not in bag.kinds[topic], topic))
    more = [f"and {len(topics) - _MOST_LISTED} more"] * (len(topics) > _MOST_LISTED)
    return "; ".join([f"it holds {', '.join(topics[:_MOST_LISTED] + more)}", *bag.faults.values()])

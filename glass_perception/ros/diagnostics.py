"""The node's state on /diagnostics and in its log."""

import time
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from glass_perception.ros.health import ERROR, OK, WARN, Fault
from glass_perception.ros.subscriptions import Subscriptions
from glass_perception.ros.worker import Worker
from glass_perception.sensors.topics import PRESETS, Role

_PERIOD = 1.0  # seconds, as are the others
_LOG_PERIOD = 30.0
_START_UP = 3.0  # DDS takes a moment to find publishers
_STUCK = 60.0


class Diagnostics:
    """Publishes once a second, and at once when a fault comes or goes."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._reported: dict[str, int] = {}
        self._reported_at = self._active_since = 0.0
        self._logged_at: dict[str, float] = {}

    def inactive(self, failure: str) -> None:
        self._active_since = time.monotonic()
        self._publish({"state": Fault(ERROR, failure or "Not active: activate the node")}, {})

    def active(self, worker: Worker, subscriptions: Subscriptions) -> None:
        # Without images, what the last one lacked is old news.
        silence = _silence(worker, subscriptions)
        faults = {"input": Fault(ERROR, silence)} if silence else worker.health.faults()
        if subscriptions.problem and not silence:
            faults["topics"] = Fault(ERROR, f"Keeping the last topics: {subscriptions.problem}")
        faults |= {key: Fault(WARN, text) for key, text in subscriptions.warnings.items()}
        values = {
            **worker.health.figures(),
            "dropped_frames": str(worker.assembler.dropped),
            "device": worker.pipeline.segmenter.description,
            **{role.value: subscriptions.topics.get(role, "none") for role in Role},
            "odom_frame": worker.assembler.odom_frame or "none",
            "base_frame": worker.assembler.base_frame or "none",
        }
        self._publish(faults, values)
        self._active_since = self._active_since or time.monotonic()
        if time.monotonic() - self._active_since > _START_UP:
            self._log(faults)

    def _publish(self, faults: Mapping[str, Fault], values: Mapping[str, str]) -> None:
        levels = {key: fault.level for key, fault in faults.items()}
        if levels == self._reported and time.monotonic() - self._reported_at < _PERIOD:
            return
        self._reported, self._reported_at = levels, time.monotonic()
        worst_first = sorted(faults.values(), key=lambda fault: -fault.level)
        name = self._node.get_fully_qualified_name()
        status = DiagnosticStatus(
            level=bytes([max(levels.values(), default=OK)]),
            name=f"{name[1:]}: glass detection",
            message=" | ".join(fault.text for fault in worst_first) or "OK",
            hardware_id=values.get(Role.IMAGE.value, name),
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _log(self, faults: Mapping[str, Fault]) -> None:
        for key, fault in faults.items():
            if time.monotonic() - self._logged_at.get(key, -_LOG_PERIOD) < _LOG_PERIOD:
                continue
            self._logged_at[key] = time.monotonic()
            if fault.level == ERROR:
                self._node.get_logger().error(fault.text)
            else:
                self._node.get_logger().warning(fault.text)


def _silence(worker: Worker, subscriptions: Subscriptions) -> str:
    """Why no frames are coming through, if none are."""
    now, topics, busy_since = time.monotonic(), subscriptions.topics, worker.busy_since
    if busy_since and now - busy_since > _STUCK:
        return f"One frame has taken {now - busy_since:.0f} s: check the device, then restart"
    if worker.last_image is not None:
        quiet = now - worker.last_image
        if quiet < worker.settings.camera_timeout:
            return ""
        return (
            f"No image on {topics[Role.IMAGE]} for {quiet:.0f} s: check the camera and its driver"
        )
    if not topics:
        usual = ", ".join(preset.root + preset.image for preset in PRESETS.values())
        return f"Waiting for a camera, such as {usual}: {subscriptions.problem}"
    awaited = [
        topics[role] for role in (Role.IMAGE, Role.CAMERA_INFO, Role.DEPTH) if role in topics
    ]
    remedy = subscriptions.problem or "start the driver, or set camera or image"
    return f"Waiting for {', '.join(awaited)}: {remedy}"

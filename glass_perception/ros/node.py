"""The lifecycle node."""

import gc
import sys
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_srvs.srv import Trigger

from glass_perception.errors import GlassError
from glass_perception.mapping.memory import PaneMemory
from glass_perception.messages.outputs import OUTPUTS, output_message
from glass_perception.pipeline import Pipeline, Segmenter
from glass_perception.result import Result
from glass_perception.ros.diagnostics import Diagnostics
from glass_perception.ros.factory import make, message_class
from glass_perception.ros.parameters import declare_settings, updated
from glass_perception.ros.subscriptions import Subscriptions
from glass_perception.ros.worker import Worker

_TICK = 0.25  # seconds between looks at the ROS graph


class GlassNode(LifecycleNode):  # type: ignore[misc]
    """Holds the model and listens to the camera only while it is active.

    A segmenter, if given, takes the network's place.
    """

    def __init__(self, segmenter: Segmenter | None = None, **options: Any) -> None:
        super().__init__("glass", automatically_declare_parameters_from_overrides=True, **options)
        self.settings = declare_settings(self)
        self.failure = ""  # why the last activation failed
        self._segmenter = segmenter
        self._running: tuple[Worker, Subscriptions] | None = None
        self._memory: PaneMemory | None = None  # outlasts a pause: unseen is not gone
        self._diagnostics = Diagnostics(self)
        # Reliable, which serves subscribers of both kinds.
        self._outputs = {
            name: self.create_publisher(message_class(kind), f"~/{name}", 2)
            for name, kind in OUTPUTS.items()
        }
        self.create_service(Trigger, "~/clear", self._on_clear)
        self.add_on_set_parameters_callback(self._on_parameters)
        # Simulated time may stand still, and that is when diagnostics are needed.
        self.create_timer(_TICK, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def on_activate(self, state: Any) -> Any:
        try:
            subscriptions = Subscriptions(self, self.settings, self._on_message)
            worker = Worker(self.settings, self._load, self._publish, self._now_ns)
        except Exception as error:  # rclpy would swallow it without a word
            self.failure = str(error) if isinstance(error, GlassError) else repr(error)
            self.get_logger().error(f"Cannot start: {self.failure}")
            return TransitionCallbackReturn.FAILURE
        self.failure = ""
        self._memory = worker.pipeline.memory
        self._running = worker, subscriptions
        self.get_logger().info(f"Active: {worker.pipeline.segmenter.description}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        self.stop()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        self._memory = None
        return self.on_deactivate(state)

    on_shutdown = on_error = on_cleanup

    def stop(self) -> None:
        """Finishes the frame in hand, stops listening and frees the model."""
        if self._running:
            self._running[1].close()
            self._running[0].stop()
            self._running = None
            _release_memory()

    def _load(self) -> Pipeline:
        pipeline = Pipeline(self.settings, self._segmenter)
        if self._memory:
            pipeline.memory = self._memory
            pipeline.retune(self.settings)
        return pipeline

    def _on_message(self, role: Any, message: Any) -> None:
        if self._running:
            self._running[0].receive(role, message)

    def _publish(self, result: Result) -> None:
        for name, publisher in self._outputs.items():
            if publisher.get_subscription_count() and (
                message := output_message(make, name, result)
            ):
                publisher.publish(message)

    def _now_ns(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def _on_tick(self) -> None:
        if not self._running:
            self._diagnostics.inactive(self.failure)
            return
        worker, subscriptions = self._running
        subscriptions.refresh()
        worker.follow(subscriptions.topics)
        self._diagnostics.active(worker, subscriptions)

    def _on_clear(self, request: Any, response: Any) -> Any:
        if self._running:
            self._running[0].clear()
        elif self._memory:
            self._memory.clear()
        response.success, response.message = True, "Every pane is forgotten from the next frame on"
        return response

    def _on_parameters(self, parameters: list[Any]) -> Any:
        values = {parameter.name: parameter.value for parameter in parameters}
        try:
            self.settings = updated(self.settings, values, running=bool(self._running))
        except GlassError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._running:
            self._running[0].settings = self.settings
        return SetParametersResult(successful=True)


def _release_memory() -> None:
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()

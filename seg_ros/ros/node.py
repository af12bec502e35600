"""The lifecycle node."""

from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.timer import Timer

from seg_ros.errors import describe
from seg_ros.memory import return_freed_memory
from seg_ros.parameters import NODE_NAME, Parameters
from seg_ros.ros.camera import Camera, Shared
from seg_ros.ros.declaration import declare_parameters
from seg_ros.ros.live import Live
from seg_ros.ros.outputs import Outputs
from seg_ros.ros.supervision import Supervisor
from seg_ros.ros.transforms import Transforms
from seg_ros.ros.worker import Worker
from seg_ros.runtime.segmenter import Segmenter

TICK_PERIOD = 0.1
REPORT_PERIOD = 1.0


class SegmentationNode(LifecycleNode):
    """Configuring loads the model and makes the outputs. Activating listens to the cameras."""

    def __init__(self) -> None:
        super().__init__(NODE_NAME, automatically_declare_parameters_from_overrides=True)
        settings, self._camera_settings = declare_parameters(self)
        self.live = Live(settings, len(self._camera_settings))
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._outputs: dict[str, Outputs] = {}
        self._cameras: list[Camera] = []
        self._transforms, self._supervisor = Transforms(), Supervisor()
        self._periodic: list[Timer] = []
        self._restoring = False
        self.worker: Worker | None = None
        self.add_on_set_parameters_callback(self._on_parameters)

    @property
    def fatal(self) -> str:
        """Why the process has to end, if it has."""
        failure = self.worker and self.worker.failure
        return describe(failure) if failure else self._supervisor.fatal

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._configure, partial(self.on_cleanup, state))

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._activate, partial(self.on_deactivate, state))

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        for camera in self._cameras:
            camera.close()
        if self.worker:
            self.worker.stop()
            self.worker.finish(self)  # a model that was about to take over still does
        self._transforms.close()
        self._cameras, self.worker = [], None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        for timer in self._periodic:
            self.destroy_timer(timer)
        for outputs in self._outputs.values():
            outputs.close()
        self._outputs, self._periodic = {}, []
        self.live.unload()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _LifecycleNodeMixin__change_state(self, transition: int) -> TransitionCallbackReturn:
        """rclpy lets a request for an impossible transition end the process."""
        if all(transition != each[0] for each in self._state_machine.available_transitions):
            state = self._state_machine.current_state[1]
            self.get_logger().warning(f"Transition {transition} is not possible while {state}.")
            return TransitionCallbackReturn.FAILURE
        return super()._LifecycleNodeMixin__change_state(transition)

    def report(self) -> None:
        if not (segmenter := self.live.segmenter):
            return
        backend, supervisor = segmenter.backend, self._supervisor
        running = {
            "model": segmenter.model.name,
            "backend": backend.name,
            "precision": backend.precision,
        }
        running["inference failures"] = str(supervisor.failures)
        building = supervisor.is_preparing or self.live.is_loading
        error, statuses = self.fatal or supervisor.take_error(), []
        for camera in self._cameras:
            camera.check_pairing()
            statuses.append(camera.health.report(running, error, building))
        if statuses:
            report = DiagnosticArray(status=statuses)
            report.header.stamp = self.get_clock().now().to_msg()
            self._diagnostics.publish(report)
        for outputs in self._outputs.values():
            outputs.publish_legend(segmenter)

    def _attempt(self, transition: Callable[[], None], undo: Callable[[], Any]) -> Any:
        try:
            transition()
        except Exception as error:  # rclpy would swallow it without a word
            self.get_logger().error(describe(error))
            undo()
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        segmenter, reliable = self.live.load(), self.live.settings.output_reliability == "reliable"
        for name, topics in self._camera_settings.items():
            self._outputs[name] = Outputs(self, name, reliable, bool(topics.depth_topic))
        self._take_over(segmenter)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time may not be running yet
        self._periodic = [
            self.create_timer(TICK_PERIOD, self._tick, clock=steady),
            self.create_timer(REPORT_PERIOD, self.report, clock=steady),
        ]

    def _activate(self) -> None:
        self.worker = Worker()
        if any(topics.depth_topic for topics in self._camera_settings.values()):
            self._transforms.listen(self)
        shared = Shared(self.live, self.worker, self._transforms, self._supervisor)
        for name, topics in self._camera_settings.items():
            self._cameras.append(Camera(self, name, topics, self._outputs[name], shared))
        self._tick()

    def _tick(self) -> None:
        for camera in self._cameras:
            camera.tick()
        if restored := self.live.collect(self._take_over):
            self._restoring = True
            self.set_parameters([Parameter(name, value=value) for name, value in restored.items()])
            self._restoring = False

    def _take_over(self, segmenter: Segmenter) -> None:
        """The worker does it, so that it falls between two frames."""

        def swap() -> None:
            old, self.live.segmenter = self.live.segmenter, segmenter
            for outputs in self._outputs.values():
                outputs.publish_classes(segmenter)
            self.get_logger().info(f"Loaded {segmenter}.")
            if old and old is not segmenter:
                old.close()
                del old
                return_freed_memory()

        for outputs in self._outputs.values():
            outputs.make_room_for(segmenter)
        self.worker.offer(self, swap) if self.worker else swap()

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: p.value for p in parameters if p.name in Parameters.__struct_fields__}
        try:
            self.live.change({} if self._restoring else changes)
        except Exception as error:
            self.get_logger().warning(f"Refused a change. {describe(error)}")
            return SetParametersResult(successful=False, reason=describe(error))
        return SetParametersResult(successful=True)

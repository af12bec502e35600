"""The lifecycle node."""

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.timer import Timer

from seg_ros.errors import SegRosError
from seg_ros.parameters import NODE_NAME
from seg_ros.ros.camera import Camera
from seg_ros.ros.declaration import declare_parameters
from seg_ros.ros.outputs import Outputs
from seg_ros.ros.transforms import Transforms
from seg_ros.ros.worker import Worker
from seg_ros.runtime.segmenter import Segmenter

TICK_PERIOD = 0.1
REPORT_PERIOD = 1.0


class SegmentationNode(LifecycleNode):
    """Configuring loads the model and makes the outputs. Activating listens to the cameras."""

    def __init__(self) -> None:
        super().__init__(NODE_NAME, automatically_declare_parameters_from_overrides=True)
        self.settings, self._camera_settings = declare_parameters(self)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._segmenter: Segmenter | None = None
        self._outputs: dict[str, Outputs] = {}
        self._cameras: list[Camera] = []
        self._transforms = Transforms()
        self._periodic: list[Timer] = []
        self.worker: Worker | None = None

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        settings = self.settings
        try:
            self._segmenter = Segmenter.load(**settings.for_segmenter())
            for name, topics in self._camera_settings.items():
                with_depth = bool(topics.depth_topic)
                self._outputs[name] = Outputs(self, name, settings, self._segmenter, with_depth)
        except Exception as error:  # rclpy would swallow it without a word
            self.get_logger().error(str(error) if isinstance(error, SegRosError) else repr(error))
            self.on_cleanup(state)
            return TransitionCallbackReturn.FAILURE
        self.get_logger().info(f"Loaded {self._segmenter}.")
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._segmenter is not None
        self.worker = Worker()
        if any(topics.depth_topic for topics in self._camera_settings.values()):
            self._transforms.listen(self)
        shared = self._segmenter, self.worker, self._transforms
        self._cameras = [
            Camera(self, name, topics, self.settings, self._outputs[name], *shared)
            for name, topics in self._camera_settings.items()
        ]
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time may not be running yet
        self._periodic = [
            self.create_timer(TICK_PERIOD, self._tick, clock=steady),
            self.create_timer(REPORT_PERIOD, self._report, clock=steady),
        ]
        self._tick()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        for timer in self._periodic:
            self.destroy_timer(timer)
        for camera in self._cameras:
            camera.close()
        if self.worker:
            self.worker.stop()
        self._transforms.close()
        self._periodic, self._cameras, self.worker = [], [], None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        for outputs in self._outputs.values():
            outputs.close()
        if self._segmenter:
            self._segmenter.close()
        self._outputs, self._segmenter = {}, None
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _tick(self) -> None:
        for camera in self._cameras:
            camera.tick()

    def _report(self) -> None:
        assert self._segmenter is not None
        backend, model = self._segmenter.backend, self._segmenter.model
        running = {"model": model.name, "backend": backend.name, "precision": backend.precision}
        for camera in self._cameras:
            camera.check_pairing()
        report = DiagnosticArray(status=[camera.health.report(running) for camera in self._cameras])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)

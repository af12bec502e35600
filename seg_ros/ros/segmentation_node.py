"""The executable `segmentation_node`."""

import os
import threading
import traceback

import cv2
from rclpy.lifecycle import TransitionCallbackReturn

from seg_ros.errors import SegRosError
from seg_ros.memory import keep_freed_memory
from seg_ros.ros.node import SegmentationNode
from seg_ros.ros.process import BAD_SETTINGS, FAILED

try:  # Jazzy's is in C++, which saves a millisecond or two a frame
    from rclpy.experimental import EventsExecutor as Executor
except ImportError:
    from rclpy.executors import SingleThreadedExecutor as Executor

WAKE_PERIOD = 0.25
LONGEST_FRAME = 3.0


def run(interrupted: threading.Event) -> int:
    cv2.setNumThreads(1)  # its pool would spin on the cores that the network and DDS need
    keep_freed_memory(megabytes=128)
    node = SegmentationNode()
    try:
        if node.settings.autostart:
            if node.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                return BAD_SETTINGS
            if node.trigger_activate() != TransitionCallbackReturn.SUCCESS:
                return FAILED
        executor = Executor()
        executor.add_node(node)
        while not interrupted.is_set():
            executor.spin_once(WAKE_PERIOD)
            if failure := node.worker and node.worker.failure:
                expected = isinstance(failure, SegRosError)
                text = str(failure) if expected else "".join(traceback.format_exception(failure))
                node.get_logger().fatal(text)
                return FAILED
        return 0
    finally:
        if node.worker and not node.worker.stop(LONGEST_FRAME):
            os._exit(0)  # an engine build cannot be interrupted, and leaves nothing half-written
        node.on_shutdown(None)
        node.destroy_node()

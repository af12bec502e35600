"""The executable `segmentation_node`."""

import os
import sys
import threading
import time
from contextlib import suppress

import cv2
from rclpy.exceptions import InvalidHandle
from rclpy.lifecycle import TransitionCallbackReturn

from seg_ros.ros.node.lifecycle_node import SegmentationNode
from seg_ros.ros.process import BAD_SETTINGS, FAILED
from seg_ros.support.memory import keep_freed_memory

try:  # Jazzy's is in C++, which saves a millisecond or two a frame
    from rclpy.experimental import EventsExecutor as Executor
except ImportError:
    from rclpy.executors import SingleThreadedExecutor as Executor

WAKE_PERIOD = 0.25
LONGEST_FRAME = 3.0


def run(interrupted: threading.Event) -> int:
    cv2.setNumThreads(1)  # its pool would spin on the cores that the network and DDS need
    keep_freed_memory(megabytes=128)
    node = SegmentationNode(sys.argv)
    status = 0
    try:
        if node.models.requested.autostart:
            if node.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                return BAD_SETTINGS
            if node.trigger_activate() != TransitionCallbackReturn.SUCCESS:
                return FAILED
        executor = Executor()
        executor.add_node(node)
        while not interrupted.is_set() and not node.fatal:
            # An event may still be queued for a subscription that a camera's restart has ended.
            with suppress(InvalidHandle):
                executor.spin_once(WAKE_PERIOD)
        if reason := node.fatal:
            status = FAILED
            node.report()
            node.get_logger().fatal(reason)
            time.sleep(WAKE_PERIOD)  # for that last report to leave
        return status
    finally:
        if not all(each.stop(LONGEST_FRAME) for each in (node.worker, node.models) if each):
            os._exit(status)  # a build or a hung frame cannot be interrupted, and writes nothing
        node.on_shutdown(None)
        node.destroy_node()

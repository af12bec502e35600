"""tf, as 4x4 matrices."""

import cv2
import numpy as np
from builtin_interfaces.msg import Time as Stamp
from geometry_msgs.msg import Transform
from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import Buffer, ExtrapolationException, TransformException, TransformListener

from seg_ros.errors import BadFrame
from seg_ros.imaging.intrinsics import Floats

MAX_LAG = 0.5  # seconds that a moving joint's tf may trail a frame


class Transforms:
    def __init__(self) -> None:
        self._buffer = Buffer()
        self._listener: TransformListener | None = None

    def listen(self, node: Node) -> None:
        self._listener = TransformListener(self._buffer, node)

    def look_up(self, stamp: Stamp, target: str, source: str) -> Floats:
        frames = target.lstrip("/"), source.lstrip("/")
        time = Time.from_msg(stamp)
        try:
            try:
                found = self._buffer.lookup_transform(*frames, time)
            except ExtrapolationException:
                found = self._buffer.lookup_transform(*frames, Time())
                if abs((Time.from_msg(found.header.stamp) - time).nanoseconds) > MAX_LAG * 1e9:
                    raise
        except TransformException as error:
            raise BadFrame(f"tf has no transform from '{source}' to '{target}': {error}") from None
        return _matrix(found.transform)

    def forget_the_past(self) -> None:
        """After time jumps back, tf would ignore new transforms as old. Static ones stay."""
        self._buffer.clear()

    def close(self) -> None:
        if self._listener:
            self._listener.unregister()
        self._listener = None


def _matrix(transform: Transform) -> Floats:
    rotation, shift = transform.rotation, transform.translation
    axis = np.array([rotation.x, rotation.y, rotation.z])
    length = np.linalg.norm(axis)
    matrix = np.eye(4)
    if length:
        matrix[:3, :3] = cv2.Rodrigues(axis / length * 2 * np.arctan2(length, rotation.w))[0]
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix

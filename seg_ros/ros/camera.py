"""One camera: its subscriptions, and the path from its message to its outputs."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo

from seg_ros.errors import BadFrame
from seg_ros.imaging.frame import Frame
from seg_ros.imaging.messages import decode_colour
from seg_ros.parameters import CameraParameters
from seg_ros.ros.health import Health
from seg_ros.ros.outputs import Outputs
from seg_ros.ros.subscription import IMAGE_TYPES, INFO_TYPES, FollowingSubscription
from seg_ros.ros.worker import Worker
from seg_ros.runtime.segmenter import Segmenter


def sibling_info_topic(image_topic: str) -> str:
    base = re.sub(r"/compressed(Depth)?$", "", image_topic)
    return re.sub(r"[^/]+$", "camera_info", base)


class Camera:
    def __init__(
        self,
        node: Node,
        name: str,
        parameters: CameraParameters,
        outputs: Outputs,
        segmenter: Segmenter,
        worker: Worker,
    ) -> None:
        self._outputs, self._segmenter, self._worker = outputs, segmenter, worker
        self._info: CameraInfo | None = None
        # Resolved first, so that the neighbouring topics follow a remapping.
        topic = node.resolve_topic_name(parameters.image_topic)
        info_topic = parameters.camera_info_topic or sibling_info_topic(topic)
        subscribe: Callable[..., FollowingSubscription] = partial(FollowingSubscription, node)
        images = subscribe([topic, f"{topic}/compressed"], IMAGE_TYPES, self._on_image)
        self._subscriptions = [subscribe([info_topic], INFO_TYPES, self._on_info), images]
        self.health = Health(node, name, images)

    def follow_publishers(self) -> None:
        for subscription in self._subscriptions:
            subscription.follow()

    def close(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _on_image(self, message: Any) -> None:
        replaced = self._worker.offer(self, partial(self._label, message))
        self.health.note_received(dropped_another=replaced)

    def _label(self, message: Any) -> None:
        try:
            frame = Frame(decode_colour(message))
        except BadFrame as error:
            self.health.note_bad(error)
            return
        # The first frame runs even with nobody listening, to get the engine ready.
        if self._outputs.wanted() or not self.health.labelled:
            self._outputs.publish(self._segmenter.segment(frame), message.header, self._info)
            self.health.note_labelled(frame)

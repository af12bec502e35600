"""One camera's output topics."""

from collections.abc import Sequence

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo

from seg_ros.imaging.frame import Size
from seg_ros.parameters import Parameters
from seg_ros.ros import qos
from seg_ros.ros.conversions import (
    image_message,
    jpeg_message,
    label_info_message,
    scaled_camera_info,
)
from seg_ros.runtime.segmentation import Segmentation

PER_FRAME_TOPICS = {
    "mask": Image,
    "confidence": Image,
    "overlay": Image,
    "overlay/compressed": CompressedImage,
    "camera_info": CameraInfo,
}


class Outputs:
    def __init__(
        self, node: Node, camera: str, parameters: Parameters, class_names: Sequence[str]
    ) -> None:
        self._node, self._parameters = node, parameters
        prefix = f"~/{camera}/" if camera else "~/"
        profile = qos.per_frame(parameters.output_reliability == "reliable")
        self._publishers = {
            name: node.create_publisher(kind, prefix + name, profile)
            for name, kind in PER_FRAME_TOPICS.items()
        }
        self._label_info = node.create_publisher(LabelInfo, prefix + "label_info", qos.LATCHED)
        header = Header(stamp=node.get_clock().now().to_msg())
        self._label_info.publish(label_info_message(class_names, header))

    def wanted(self) -> set[str]:
        return {name for name, each in self._publishers.items() if each.get_subscription_count()}

    def publish(self, result: Segmentation, header: Header, info: CameraInfo | None) -> None:
        """Compute and send each view that has a subscriber, the mask first."""
        wanted, publishers = self.wanted(), self._publishers
        if "mask" in wanted:
            publishers["mask"].publish(image_message(result.labels, header, "mono8"))
        if "camera_info" in wanted and info is not None:
            size = Size.of(result.frame.rgb)
            publishers["camera_info"].publish(scaled_camera_info(info, header, size))
        if wanted & {"overlay", "overlay/compressed"}:
            overlay = result.overlay(self._parameters.overlay_alpha)
            if "overlay" in wanted:
                publishers["overlay"].publish(image_message(overlay, header, "rgb8"))
            if "overlay/compressed" in wanted:
                jpeg = jpeg_message(overlay, header, self._parameters.jpeg_quality)
                publishers["overlay/compressed"].publish(jpeg)
        if "confidence" in wanted:
            publishers["confidence"].publish(image_message(result.confidence, header, "mono8"))

    def close(self) -> None:
        for publisher in (*self._publishers.values(), self._label_info):
            self._node.destroy_publisher(publisher)

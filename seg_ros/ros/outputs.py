"""One camera's output topics."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo

from seg_ros.errors import check_choice
from seg_ros.graph.contract import EDGES, GATE
from seg_ros.imaging.cloud import Bounds, points_of_classes
from seg_ros.imaging.intrinsics import Lens
from seg_ros.models.class_list import name_key
from seg_ros.models.grouping import Grouping
from seg_ros.parameters import Parameters
from seg_ros.ros import qos
from seg_ros.ros.conversions import (
    cloud_message,
    image_message,
    jpeg_message,
    label_info_message,
    scaled_camera_info,
)
from seg_ros.runtime.segmentation import Segmentation
from seg_ros.runtime.segmenter import Segmenter

PER_FRAME_TOPICS = {
    "mask": Image,
    "confidence": Image,
    "overlay": Image,
    "overlay/compressed": CompressedImage,
    "camera_info": CameraInfo,
    "edges": Image,
    "gate": Image,
    "points": PointCloud2,
    "obstacles": PointCloud2,
}
DEPTH_TOPICS = ("gate", "points", "obstacles")
NOT_OBSTACLES = {"floor", "floor mat", "ceiling", "road", "pavement", "sky"}


def obstacle_table(chosen: Sequence[str], grouping: Grouping) -> NDArray[np.bool_]:
    """For each id, whether it is an obstacle. By default, a group is one if any member is."""
    names = [each.name for each in grouping.classes]
    for name in chosen:
        check_choice("class in obstacle_classes", name, names)
    table = np.zeros(256, bool)
    table[: len(names)] = [
        name in chosen if chosen else not set(map(name_key, members)) <= NOT_OBSTACLES
        for name, members in zip(names, grouping.members, strict=True)
    ]
    return table


class Outputs:
    def __init__(
        self,
        node: Node,
        camera: str,
        parameters: Parameters,
        segmenter: Segmenter,
        with_depth: bool,
    ) -> None:
        card, class_names = segmenter.model.card, segmenter.class_names
        self._obstacles = obstacle_table(parameters.obstacle_classes, segmenter.grouping)
        self._node, self._parameters = node, parameters
        prefix = f"~/{camera}/" if camera else "~/"
        profile = qos.per_frame(parameters.output_reliability == "reliable")
        self._publishers = {
            name: node.create_publisher(kind, prefix + name, profile)
            for name, kind in PER_FRAME_TOPICS.items()
            if (with_depth or name not in DEPTH_TOPICS) and (card.finds_edges or name != EDGES)
        }
        self._label_info = node.create_publisher(LabelInfo, prefix + "label_info", qos.LATCHED)
        header = Header(stamp=node.get_clock().now().to_msg())
        self._label_info.publish(label_info_message(class_names, header))

    def wanted(self) -> set[str]:
        return {name for name, each in self._publishers.items() if each.get_subscription_count()}

    def publish_images(self, result: Segmentation, header: Header, info: CameraInfo | None) -> None:
        """Compute and send each view that has a subscriber, the mask first."""
        wanted, publishers = self.wanted(), self._publishers
        if "mask" in wanted:
            publishers["mask"].publish(image_message(result.labels, header, "mono8"))
        if "camera_info" in wanted and info is not None:
            publishers["camera_info"].publish(scaled_camera_info(info, header, result.size))
        if wanted & {"overlay", "overlay/compressed"}:
            overlay = result.overlay(self._parameters.overlay_alpha)
            if "overlay" in wanted:
                publishers["overlay"].publish(image_message(overlay, header, "rgb8"))
            if "overlay/compressed" in wanted:
                jpeg = jpeg_message(overlay, header, self._parameters.jpeg_quality)
                publishers["overlay/compressed"].publish(jpeg)
        if "confidence" in wanted and result.has_confidence:
            publishers["confidence"].publish(image_message(result.confidence, header, "mono8"))
        for extra in wanted & {GATE, EDGES}:
            if result.has(extra):
                publishers[extra].publish(image_message(getattr(result, extra), header, "mono8"))

    def publish_clouds(
        self, result: Segmentation, header: Header, lens: Lens, bounds: Bounds
    ) -> None:
        wanted, cloud = self.wanted(), result.points(lens, bounds)
        if "obstacles" in wanted:
            obstacles = points_of_classes(cloud, result.labels, self._obstacles)
            self._publishers["obstacles"].publish(cloud_message(obstacles, header, dense=True))
        if "points" in wanted:
            self._publishers["points"].publish(cloud_message(cloud, header, dense=False))

    def close(self) -> None:
        for publisher in (*self._publishers.values(), self._label_info):
            self._node.destroy_publisher(publisher)

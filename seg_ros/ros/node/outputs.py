"""One camera's output topics."""

from collections.abc import Callable
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan, PointCloud2
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo

from seg_ros.errors import BadFrame
from seg_ros.graph.contract import EDGES, GATE
from seg_ros.imaging.legend import draw_legend
from seg_ros.ros import qos
from seg_ros.ros.conversions import (
    cloud_message,
    grid_message,
    image_message,
    jpeg_message,
    label_info_message,
    scaled_camera_info,
    scan_message,
)
from seg_ros.ros.node.health.camera_status import CameraStatus
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.streams.camera_result import CameraResult
from seg_ros.streams.surroundings import Surroundings
from seg_ros.streams.views import IMAGE_VIEWS, METRIC_VIEWS, VIEWS

MESSAGES: dict[str, tuple[type, Callable[[Any, Header], Any]]] = {  # by the kind of view
    "image": (Image, image_message),
    "cloud": (PointCloud2, cloud_message),
    "grid": (OccupancyGrid, grid_message),
    "scan": (LaserScan, scan_message),
}
PER_FRAME_TOPICS = {
    **{name: MESSAGES[view.kind][0] for name, view in VIEWS.items()},
    "overlay/compressed": CompressedImage,
    "camera_info": CameraInfo,
}
CLOUD_TOPICS = {name for name, view in VIEWS.items() if view.kind == "cloud"}


class Outputs:
    """One camera's publishers. Only what has a subscriber is computed."""

    def __init__(self, node: Node, camera: str, reliable: bool, with_depth: bool) -> None:
        self._node, self._prefix = node, f"~/{camera}/" if camera else "~/"
        self.status: CameraStatus | None = None  # it hears of each message
        self.unseen_within: float | None = None  # of the latest scan
        self._with_depth = with_depth
        self._announced: object = None
        self._profile = qos.per_frame(reliable)
        self._publishers = {
            name: node.create_publisher(kind, self._prefix + name, self._profile)
            for name, kind in PER_FRAME_TOPICS.items()
            if name not in (EDGES, GATE) and (with_depth or name not in CLOUD_TOPICS)
        }
        self._label_info = node.create_publisher(
            LabelInfo, self._prefix + "label_info", qos.LATCHED
        )
        self._legend = node.create_publisher(Image, self._prefix + "legend", qos.LATCHED)
        self._drawn: tuple[object, Image] | None = None

    def make_room_for(self, segmenter: Segmenter) -> None:
        """In the executor's thread, before that model's first frame."""
        card = segmenter.model.card
        gives = {EDGES: card.finds_edges, GATE: card.uses_depth and self._with_depth}
        for name in gives.keys() - self._publishers.keys():
            if gives[name]:
                added = self._node.create_publisher(Image, self._prefix + name, self._profile)
                self._publishers = {**self._publishers, name: added}

    def announce(self, segmenter: Segmenter) -> None:
        """Send a model's classes, once, before its first mask."""
        if self._announced is not segmenter.classes:
            self._announced = segmenter.classes
            self._label_info.publish(label_info_message(segmenter.class_names, self._header_now()))

    def publish_legend(self, segmenter: Segmenter) -> None:
        """Call regularly: rviz and rqt do not ask for what was latched."""
        if self._legend.get_subscription_count():
            if not self._drawn or self._drawn[0] != segmenter.classes:
                picture = draw_legend(segmenter.class_names, segmenter.palette)
                self._drawn = segmenter.classes, image_message(picture, self._header_now(), "rgb8")
            self._legend.publish(self._drawn[1])

    def wanted(self) -> set[str]:
        return {name for name, each in self._publishers.items() if each.get_subscription_count()}

    def wants_metres(self) -> bool:
        return not self.wanted().isdisjoint(METRIC_VIEWS)

    def publish_images(
        self, result: CameraResult, around: Surroundings, header: Header, info: CameraInfo | None
    ) -> list[str]:
        """Returns the wanted views that this model does not give."""
        wanted, lacking = self.wanted(), []
        if "confidence" in wanted:
            result.upright.expect_confidence()
        for name in IMAGE_VIEWS:
            view, compressed = VIEWS[name], f"{name}/compressed"
            if wanted.isdisjoint((name, compressed)):
                continue
            if not result.gives(view.model_gives):
                lacking.append(name)
                continue
            pixels = view.make(result, around)
            if name in wanted:
                self._publish(name, image_message(pixels, header))
            if compressed in wanted:
                quality = result.model.settings.jpeg_quality
                self._publish(compressed, jpeg_message(pixels, header, quality))
        if "camera_info" in wanted and info is not None:
            self._publish("camera_info", scaled_camera_info(info, header, result.size))
        return lacking

    def publish_metres(
        self, result: CameraResult, around: Surroundings, header: Header
    ) -> list[str]:
        """Returns why any of the wanted views could not be made."""
        wanted, problems = self.wanted(), []
        on_the_robot = Header(
            stamp=header.stamp, frame_id=result.model.settings.height_frame.lstrip("/")
        )
        for name in (name for name in METRIC_VIEWS if name in wanted):
            view = VIEWS[name]
            is_cloud = view.kind == "cloud"
            try:
                made = view.make(result, around)
            except BadFrame as error:
                problems.append(f"Publishing no {'cloud' if is_cloud else 'grid or scan'}. {error}")
            else:
                self._publish(
                    name, MESSAGES[view.kind][1](made, header if is_cloud else on_the_robot)
                )
                if not is_cloud:
                    self.unseen_within = made.unseen_within
        return list(dict.fromkeys(problems))

    def close(self) -> None:
        for publisher in (*self._publishers.values(), self._label_info, self._legend):
            self._node.destroy_publisher(publisher)

    def _publish(self, name: str, message: object) -> None:
        self._publishers[name].publish(message)
        if self.status:
            self.status.note_published(name)

    def _header_now(self) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg())

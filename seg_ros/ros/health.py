"""Counting one camera's frames, and saying what is wrong."""

import time

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

from seg_ros.errors import BadFrame
from seg_ros.imaging.frame import Frame, Size
from seg_ros.ros.subscription import IMAGE_TYPES, FollowingSubscription

SILENT_AFTER = 2.5
REPEAT_BAD_AFTER = 5.0
REPEAT_SILENT_AFTER = 30.0


class Health:
    """Times are on the monotonic clock: a bag's clock jumps and pauses."""

    def __init__(self, node: Node, camera: str, images: FollowingSubscription) -> None:
        self._node, self._camera, self._images = node, camera, images
        self.received = self.labelled = self.dropped = self.bad = 0
        self._received_at = time.monotonic()
        self._last_bad = ""
        self._bad_at_last_status = self._bad_at_last_warning = 0
        self._warned: dict[str, tuple[float, str]] = {}

    def note_received(self, dropped_another: bool) -> None:
        self.received += 1
        self.dropped += dropped_another
        self._received_at = time.monotonic()

    def note_labelled(self, frame: Frame) -> None:
        self.labelled += 1
        if self.labelled == 1:
            size = Size.of(frame.rgb)
            self._node.get_logger().info(f"Labelling {size} frames from {self._images.topic}.")

    def note_bad(self, error: BadFrame) -> None:
        self._last_bad = str(error)
        self.bad += 1

    def report(self, extra: dict[str, str]) -> DiagnosticStatus:
        """Log what has gone wrong since the last call, and sum up for `/diagnostics`."""
        level, summary, bad = DiagnosticStatus.OK, "Receiving frames.", self.bad
        skipped = f"Skipped a bad frame on {self._images.topic} ({bad} so far). {self._last_bad}"
        if bad > self._bad_at_last_warning and self._warn("bad", skipped, REPEAT_BAD_AFTER):
            self._bad_at_last_warning = bad
        if bad > self._bad_at_last_status:
            level, summary, self._bad_at_last_status = DiagnosticStatus.WARN, skipped, bad
        elif time.monotonic() - self._received_at > SILENT_AFTER:
            level, summary = DiagnosticStatus.STALE, self._explain_silence()
            news = summary != self._warned.get("silent", (0, ""))[1]
            self._warn("silent", summary, 0 if news else REPEAT_SILENT_AFTER)
        counts = {
            "received frames": self.received,
            "labelled frames": self.labelled,
            "dropped frames": self.dropped,
            "bad frames": bad,
        }
        return DiagnosticStatus(
            level=level,
            name=f"{self._node.get_name()}: {self._camera or 'camera'}",
            hardware_id=self._images.topic,
            message=summary,
            values=[KeyValue(key=k, value=str(v)) for k, v in {**counts, **extra}.items()],
        )

    def _warn(self, kind: str, text: str, interval: float) -> bool:
        due = kind not in self._warned or time.monotonic() - self._warned[kind][0] >= interval
        if due:
            self._node.get_logger().warning(text)
            self._warned[kind] = (time.monotonic(), text)
        return due

    def _explain_silence(self) -> str:
        waiting = f"Waiting for images on {self._images.topic}"
        if self._images.has_publisher:
            return f"{waiting}, which has a publisher that is sending nothing."
        own = f"{self._node.get_fully_qualified_name()}/"
        topics = sorted(
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if IMAGE_TYPES.keys() & types
            and not topic.startswith(own)
            and self._node.count_publishers(topic)
        )
        argument = f"{self._camera}.image_topic" if self._camera else "image_topic"
        if not topics:
            return (
                f"{waiting}. No image topic exists yet: start a camera, and name its topic "
                f"with {argument}:=/its/topic"
            )
        likeliest = min(topics, key=lambda topic: ("depth" in topic.lower(), "infra" in topic))
        return (
            f"{waiting}, which has no publisher. Image topics that exist: {', '.join(topics)}. "
            f"To use one, launch with {argument}:={likeliest}"
        )

"""Counting one camera's frames, and saying what is wrong."""

import re
import threading
import time
from collections import deque

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

from seg_ros.errors import BadFrame
from seg_ros.imaging.frame import Size
from seg_ros.ros.subscription import IMAGE_TYPES, FollowingSubscription

SILENT_AFTER = 2.5
REPEAT_AFTER = 15.0
CHANGE_AFTER = 1.5
KEPT_LATENCIES = 200
RATE_REPORTS = 3  # rates are averaged over this many reports


class Health:
    """Times are on the monotonic clock: a bag's clock jumps and pauses."""

    def __init__(self, node: Node, camera: str, images: FollowingSubscription) -> None:
        self._node, self._camera, self._images = node, camera, images
        self.received = self.labelled = self.dropped = self.bad = 0
        self._received_at = time.monotonic()
        self._lock = threading.Lock()
        self._latencies: deque[float] = deque(maxlen=KEPT_LATENCIES)
        self._counted = deque([(time.monotonic(), 0, 0)], maxlen=RATE_REPORTS)
        self._problems: dict[str, str] = {}  # by kind, since the last report
        self._unlogged: dict[str, str] = {}
        self._logged: dict[str, tuple[float, str]] = {}

    @property
    def silent(self) -> bool:
        return time.monotonic() - self._received_at > SILENT_AFTER

    def note_received(self) -> None:
        self.received += 1
        self._received_at = time.monotonic()

    def note_labelled(self, size: Size, seconds: float) -> None:
        self.labelled += 1
        with self._lock:
            self._latencies.append(seconds)
        if self.labelled == 1:
            self._node.get_logger().info(f"Labelling {size} frames from {self._images.topic}.")

    def note_bad(self, topic: str, error: BadFrame) -> None:
        self.bad += 1
        self.note_problem(
            f"bad {topic}", f"Skipped a bad frame on {topic} ({self.bad} so far). {error}"
        )

    def note_problem(self, kind: str, text: str) -> None:
        with self._lock:
            self._problems[kind] = self._unlogged[kind] = text

    def report(self, extra: dict[str, str], error: str, building: bool) -> DiagnosticStatus:
        """Log what has gone wrong since the last call, and sum up for `/diagnostics`."""
        level = DiagnosticStatus.WARN if self._problems else DiagnosticStatus.OK
        if self.silent:
            level = DiagnosticStatus.STALE
            self.note_problem("silent", self._explain_silence())
        with self._lock:
            problems, self._problems = self._problems, {}
            self._log(problems)
        said = list(problems.values())
        if building:
            level, said = max(level, DiagnosticStatus.WARN), [*said, "Building an engine."]
        if error:
            level, said = DiagnosticStatus.ERROR, [error, *said]
        counts = {
            **self._rates_and_latencies(),
            "received frames": self.received,
            "labelled frames": self.labelled,
            "dropped frames": self.dropped,
            "bad frames": self.bad,
        }
        return DiagnosticStatus(
            level=level,
            name=f"{self._node.get_name()}: {self._camera or 'camera'}",
            hardware_id=self._images.topic,
            message=" ".join(said) or "Receiving frames.",
            values=[KeyValue(key=k, value=str(v)) for k, v in {**counts, **extra}.items()],
        )

    def _rates_and_latencies(self) -> dict[str, object]:
        now, (then, received, labelled) = time.monotonic(), self._counted[0]
        self._counted.append((now, self.received, self.labelled))
        figures: dict[str, object] = {
            "input rate (Hz)": f"{(self.received - received) / (now - then):.1f}",
            "output rate (Hz)": f"{(self.labelled - labelled) / (now - then):.1f}",
        }
        with self._lock:
            latencies = sorted(self._latencies)
        for percent in (50, 90, 99) if latencies else ():
            seconds = latencies[len(latencies) * percent // 100]
            figures[f"latency p{percent} (ms)"] = f"{1000 * seconds:.1f}"
        return figures

    def advice(self, argument: str) -> str:
        """Which image topics exist, and how to give the likeliest one as `argument`."""
        own = f"{self._node.get_fully_qualified_name()}/"
        topics = sorted(
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if IMAGE_TYPES.keys() & types
            and not topic.startswith(own)
            and self._node.count_publishers(topic)
        )
        fitting = [each for each in topics if ("depth" in each.lower()) == ("depth" in argument)]
        likeliest = min(fitting, key=lambda topic: "infra" in topic, default="/its/topic")
        typed = f"{argument}:={likeliest}"
        if self._camera:
            typed = f"{self._camera}.{argument}: {likeliest} in the parameter file"
        existing = ", ".join(topics) or "none"
        return f"Image topics that exist: {existing}. Name the right one with {typed}"

    def _explain_silence(self) -> str:
        waiting = f"Waiting for images on {self._images.topic}"
        if self._images.has_publisher:
            return f"{waiting}, which has a publisher that is sending nothing."
        return f"{waiting}, which has no publisher. {self.advice('image_topic')}"

    def _log(self, current: dict[str, str]) -> None:
        """A new problem soon, and one that differs only in its numbers now and then."""
        now = time.monotonic()
        for kind, text in list(self._unlogged.items()):
            logged_at, logged = self._logged.get(kind, (-REPEAT_AFTER, ""))
            gist = re.sub(r"-?[\d.]+", "", text)
            if now - logged_at >= (REPEAT_AFTER if gist == logged else CHANGE_AFTER):
                self._node.get_logger().warning(self._unlogged.pop(kind))
                self._logged[kind] = (now, gist)
            elif kind not in current and not kind.startswith("bad"):
                del self._unlogged[kind]  # it is over, whereas a bad frame is always reported

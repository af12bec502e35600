"""One camera: its subscriptions, and which of their messages go to the worker."""

import time
from functools import partial
from typing import Any, NamedTuple

from rclpy.node import Node

from seg_ros.imaging.pairing import Pair, Pairer, Stream
from seg_ros.parameters import CameraParameters
from seg_ros.ros.health import Health
from seg_ros.ros.image_input import ImageInput
from seg_ros.ros.live import Live
from seg_ros.ros.outputs import Outputs
from seg_ros.ros.pipeline import Pipeline
from seg_ros.ros.rate_limit import RateLimit
from seg_ros.ros.supervision import Supervisor
from seg_ros.ros.transforms import Transforms
from seg_ros.ros.worker import Worker


class Shared(NamedTuple):
    """What all cameras use."""

    live: Live
    worker: Worker
    transforms: Transforms
    supervisor: Supervisor


class Camera:
    """In the executor's thread, which only pairs messages. Their `Pipeline` does the rest."""

    def __init__(
        self, node: Node, name: str, topics: CameraParameters, outputs: Outputs, shared: Shared
    ) -> None:
        self._live, self._worker, self._transforms, supervisor = shared
        self._pairer = Pairer(self._live.settings.sync_tolerance)
        self._limit = RateLimit()
        self._colour = ImageInput(
            node, topics.image_topic, topics.camera_info_topic, "compressed", self._on_colour
        )
        self._depth = None
        if topics.depth_topic:
            on_depth = partial(self._pair, self._pairer.depth)
            self._depth = ImageInput(
                node, topics.depth_topic, topics.depth_info_topic, "compressedDepth", on_depth
            )
        self.health = Health(node, name, self._colour.images)
        self._pipeline = Pipeline(
            name,
            self._colour,
            self._depth,
            outputs,
            self.health,
            self._live,
            self._transforms,
            supervisor,
        )

    def tick(self) -> None:
        self._colour.follow()
        if self._depth:
            self._depth.follow()
            self._offer(self._pairer.overdue(time.monotonic()))

    def check_pairing(self) -> None:
        if self._depth and not self.health.silent:
            depth = self._depth.images
            if problem := self._pairer.problem(self._colour.images.topic, depth.topic):
                advice = "" if depth.has_publisher else self.health.advice("depth_topic")
                alone = "Labelling without depth. " if self._pairer.unpaired else ""
                self.health.note_problem("pairing", f"{alone}{problem} {advice}".strip())

    def close(self) -> None:
        self._colour.close()
        if self._depth:
            self._depth.close()

    def _on_colour(self, message: Any) -> None:
        self.health.note_received()
        if self._depth:
            self._pair(self._pairer.colour, message)
        else:
            self._offer((message, None))

    def _pair(self, stream: Stream, message: Any) -> None:
        jumps = stream.jumps
        pair = self._pairer.add(stream, message, time.monotonic())
        if stream is self._pairer.colour and stream.jumps > jumps:
            self._transforms.forget_the_past()
        self._offer(pair)

    def _offer(self, pair: Pair | None) -> None:
        if pair and self._limit.allows(now := time.monotonic(), self._live.settings.max_rate):
            self.health.dropped += self._worker.offer(self, partial(self._pipeline.run, *pair, now))

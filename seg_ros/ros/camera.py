"""One camera: its subscriptions, and the path from its messages to its outputs."""

import time
from functools import partial
from typing import Any, NamedTuple

from rclpy.node import Node

from seg_ros.errors import BadFrame
from seg_ros.imaging.alignment import View, align_depth
from seg_ros.imaging.cloud import Bounds
from seg_ros.imaging.depth_messages import decode_depth
from seg_ros.imaging.frame import Depth, Frame, Size
from seg_ros.imaging.messages import decode_colour
from seg_ros.imaging.pairing import Pair, Pairer, Stream
from seg_ros.parameters import CameraParameters, Parameters
from seg_ros.ros.health import Health
from seg_ros.ros.image_input import ImageInput
from seg_ros.ros.live import Live
from seg_ros.ros.outputs import Outputs
from seg_ros.ros.rate_limit import RateLimit
from seg_ros.ros.supervision import Supervisor
from seg_ros.ros.transforms import Transforms
from seg_ros.ros.worker import Worker
from seg_ros.runtime.segmenter import Segmenter


class Shared(NamedTuple):
    """What all cameras use."""

    live: Live
    worker: Worker
    transforms: Transforms
    supervisor: Supervisor


class Camera:
    """The executor's thread only pairs messages and hands them on. The worker's does the rest."""

    def __init__(
        self, node: Node, name: str, topics: CameraParameters, outputs: Outputs, shared: Shared
    ) -> None:
        self._name, self._outputs = name, outputs
        self._live, self._worker, self._transforms, self._supervisor = shared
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
            self.health.dropped += self._worker.offer(self, partial(self._run, *pair, now))

    def _run(self, colour: Any, depth: Any, arrived: float) -> None:
        segmenter = self._live.segmenter
        assert segmenter is not None
        with self._supervisor.watching(segmenter):
            if frame := self._label(colour, depth, segmenter, self._live.settings):
                self._supervisor.note_success()
                self.health.note_labelled(frame, time.monotonic() - arrived)

    def _label(
        self, colour: Any, depth: Any, segmenter: Segmenter, settings: Parameters
    ) -> Frame | None:
        try:
            rgb = decode_colour(colour)
        except BadFrame as error:
            self.health.note_bad(self._colour.images.topic, error)
            return None
        view, wanted = self._colour.view(colour, Size.of(rgb)), self._outputs.wanted()
        self._live.frame_sizes[self._name], size = (
            view.size,
            view.size.scaled(settings.output_scale),
        )
        # The first frame runs even with nobody listening, to get the engine ready.
        if not wanted and self.health.labelled:
            return None
        if not segmenter.is_prepared(view.size, size):
            with self._supervisor.preparing():
                segmenter.prepare(view.size, size)
        wants_clouds = bool(wanted & {"points", "obstacles"})
        needs_depth = depth is not None and (wants_clouds or segmenter.model.card.uses_depth)
        frame = Frame(rgb, depth=self._aligned(depth, view) if needs_depth else None)
        segmenter.min_confidence = settings.min_confidence
        result = segmenter.segment(frame, size)
        self._outputs.publish_images(result, colour.header, view.info, settings)
        if wants_clouds and frame.depth is not None:
            try:
                lens, bounds = view.lens(), self._bounds(colour.header, settings)
            except BadFrame as error:
                self.health.note_problem("cloud", f"Publishing no cloud. {error}")
            else:
                self._outputs.publish_clouds(result, colour.header, lens, bounds, settings)
        return frame

    def _aligned(self, message: Any, colour: View) -> Depth | None:
        assert self._depth is not None
        try:
            depth = decode_depth(message)
        except BadFrame as error:
            self.health.note_bad(self._depth.images.topic, error)
            return None
        look_up = partial(self._transforms.look_up, message.header.stamp)
        try:
            return align_depth(depth, self._depth.view(message, Size.of(depth)), colour, look_up)
        except BadFrame as error:
            self.health.note_problem("alignment", f"Labelling without depth. {error}")
            return None

    def _bounds(self, header: Any, given: Parameters) -> Bounds:
        up = None
        if given.height_frame:
            up = self._transforms.look_up(header.stamp, given.height_frame, header.frame_id)[2]
        return Bounds(given.min_range, given.max_range, up, given.min_height, given.max_height)

"""One camera's path from a pair of messages to its outputs, in the worker's thread."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from seg_ros.errors import BadFrame
from seg_ros.imaging.alignment import View, align_depth
from seg_ros.imaging.cloud import Bounds
from seg_ros.imaging.depth_messages import decode_depth
from seg_ros.imaging.frame import Depth, Frame, Size
from seg_ros.imaging.messages import decode_colour
from seg_ros.parameters import Parameters
from seg_ros.ros.health import Health
from seg_ros.ros.image_input import ImageInput
from seg_ros.ros.live import Live
from seg_ros.ros.outputs import Outputs
from seg_ros.ros.supervision import Supervisor
from seg_ros.ros.transforms import Transforms
from seg_ros.runtime.segmentation import Segmentation
from seg_ros.runtime.segmenter import Segmenter


@dataclass(frozen=True)
class Pipeline:
    name: str
    colour: ImageInput
    depth: ImageInput | None
    outputs: Outputs
    health: Health
    live: Live
    transforms: Transforms
    supervisor: Supervisor

    def run(self, colour: Any, depth: Any, arrived: float) -> None:
        segmenter = self.live.segmenter
        assert segmenter is not None
        with self.supervisor.watching(segmenter):
            if size := self._label(colour, depth, segmenter, self.live.settings):
                self.supervisor.note_success()
                self.health.note_labelled(size, time.monotonic() - arrived)

    def _label(
        self, colour: Any, depth: Any, segmenter: Segmenter, settings: Parameters
    ) -> Size | None:
        """Returns the frame's size, if it was labelled."""
        try:
            rgb = decode_colour(colour)
        except BadFrame as error:
            self.health.note_bad(self.colour.images.topic, error)
            return None
        view, wanted = self.colour.view(colour, Size.of(rgb)), self.outputs.wanted()
        self.live.frame_sizes[self.name] = view.size
        # The first frame runs even with nobody listening, to get the engine ready.
        if not wanted and self.health.labelled:
            return None
        size = view.size.scaled(settings.output_scale)
        if not segmenter.is_prepared(view.size, size):
            with self.supervisor.preparing():
                segmenter.prepare(view.size, size)
        wants_clouds = bool(wanted & {"points", "obstacles"})
        needs_depth = depth is not None and (wants_clouds or segmenter.model.card.uses_depth)
        frame = Frame(rgb, depth=self._aligned(depth, view) if needs_depth else None)
        segmenter.min_confidence = settings.min_confidence
        result = segmenter.segment(frame, size)
        self.outputs.publish_images(result, colour.header, view.info, settings)
        if wants_clouds and frame.depth is not None:
            self._publish_clouds(result, colour.header, view, settings)
        return view.size

    def _aligned(self, message: Any, colour: View) -> Depth | None:
        assert self.depth is not None
        try:
            depth = decode_depth(message)
        except BadFrame as error:
            self.health.note_bad(self.depth.images.topic, error)
            return None
        look_up = partial(self.transforms.look_up, message.header.stamp)
        try:
            return align_depth(depth, self.depth.view(message, Size.of(depth)), colour, look_up)
        except BadFrame as error:
            self.health.note_problem("alignment", f"Labelling without depth. {error}")
            return None

    def _publish_clouds(
        self, result: Segmentation, header: Any, view: View, given: Parameters
    ) -> None:
        try:
            lens, up = view.lens(), None
            if given.height_frame:
                up = self.transforms.look_up(header.stamp, given.height_frame, header.frame_id)[2]
        except BadFrame as error:
            self.health.note_problem("cloud", f"Publishing no cloud. {error}")
            return
        bounds = Bounds(given.min_range, given.max_range, up, given.min_height, given.max_height)
        self.outputs.publish_clouds(result, header, lens, bounds, given)

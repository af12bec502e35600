"""One camera's path from its messages to its outputs, in the worker's thread."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from seg_ros.imaging.frame import Size
from seg_ros.messages.assembly import AssembledFrame, FrameAssembler
from seg_ros.messages.camera_format import CameraFormat
from seg_ros.messages.scheduler import Capture, Task
from seg_ros.ros.node.health.camera_status import CameraStatus
from seg_ros.ros.node.image_input import ImageInput
from seg_ros.ros.node.outputs import Outputs
from seg_ros.ros.node.transforms import Transforms
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.streams.active_model import ActiveModel
from seg_ros.streams.camera_result import CameraResult
from seg_ros.streams.camera_stream import CameraStream
from seg_ros.streams.surroundings import Surroundings

log = logging.getLogger(__name__)

PrepareEngine = Callable[[Segmenter, Size, Size], None]  # for a frame's size, and its outputs'


class FramePipeline:
    """Assembles, labels and publishes a frame, and tells `status` what was wrong with it."""

    def __init__(
        self,
        inputs: tuple[ImageInput, ImageInput | None],
        camera: CameraFormat,
        outputs: Outputs,
        transforms: Transforms,
        status: CameraStatus,
        prepare_engine: PrepareEngine,
    ) -> None:
        self._colour, self._depth = inputs
        self._outputs, self._transforms, self._status = outputs, transforms, status
        self._prepare_engine = prepare_engine
        self._assembler, self._stream = FrameAssembler(camera), CameraStream(camera)
        self._logged_note, self._logged_rotation = "", 0
        self.frame_size: Size | None = None
        self.upright_size: Size | None = None
        self.bad_depth_frames = 0

    def process(self, task: Task, model: ActiveModel) -> None:
        """Raises BadFrame if the colour cannot be used."""
        capture, wants_metres = task.capture, self._outputs.wants_metres()
        assembled, result = self._earlier_result(capture, model) or (
            self._decode(task, model),
            None,
        )
        if wants_metres or model.segmenter.model.card.uses_depth:
            assembled = self._add_depth(assembled, task.depth)
        result = result or self._label(assembled, model)
        around = self._stream.surroundings(result, assembled.frame.depth)
        if not task.only_metres:
            self._publish_images(result, around, capture.header, assembled.view.info)
        if wants_metres and (assembled.frame.depth is not None or not self._depth):
            self._publish_metres(result, around, capture.header)
        elif wants_metres and task.depth is None:
            capture.labelled = assembled, result

    def _earlier_result(
        self, capture: Capture, model: ActiveModel
    ) -> tuple[AssembledFrame, CameraResult] | None:
        earlier, capture.labelled = capture.labelled, None
        return earlier if earlier and earlier[1].model is model else None

    def _decode(self, task: Task, model: ActiveModel) -> AssembledFrame:
        tf = partial(self._transforms.look_up, task.capture.header.stamp)
        colour = self._colour.received(task.capture.colour)
        assembled = self._assembler.decode(colour, tf, model.settings.height_frame)
        if (note := self._assembler.note) != self._logged_note:
            self._logged_note = note
            log.info("%s: %s", assembled.view.topic, note)
        if task.only_metres:  # it is older than the frames that have been steadied
            return replace(assembled, frame=replace(assembled.frame, seconds=None))
        return assembled

    def _add_depth(self, colour: AssembledFrame, message: Any) -> AssembledFrame:
        if message is None or self._depth is None:
            return colour
        depth = self._depth.received(message)
        assembled = self._assembler.add_depth(colour, depth)
        problem = ""
        if assembled.depth_is_bad:
            self.bad_depth_frames += 1
            self._status.note_bad(depth.topic, self.bad_depth_frames, assembled.depth_problem)
        elif assembled.depth_problem:
            problem = f"Labelling without depth. {assembled.depth_problem}"
        self._status.note_problem("depth", problem)
        return assembled

    def _label(self, assembled: AssembledFrame, model: ActiveModel) -> CameraResult:
        view = assembled.view
        size = view.size.scaled(model.settings.output_scale)
        prepare = partial(self._prepare_engine, model.segmenter)
        result = self._stream.label(assembled.frame, model, size, prepare)
        self.frame_size, self.upright_size = view.size, Size.of(result.upright.frame.rgb)
        if result.rotation != self._logged_rotation:
            self._logged_rotation = result.rotation
            log.info("Turning %s by %d degrees for the network.", view.topic, result.rotation)
        blind = f"The camera on {view.topic} is blind: {result.blind}. Its mask is 255."
        self._status.set_problem("blind", blind if result.blind else "")
        return result

    def _publish_images(
        self, result: CameraResult, around: Surroundings, header: Any, info: Any
    ) -> None:
        lacking = self._outputs.publish_images(result, around, header, info)
        why = f"The model {result.model.segmenter.model.name} gives no {' or '.join(lacking)}."
        self._status.set_problem("lacking", why if lacking else "")

    def _publish_metres(self, result: CameraResult, around: Surroundings, header: Any) -> None:
        problems = self._outputs.publish_metres(result, around, header)
        self._status.note_problem("metres", " ".join(problems))

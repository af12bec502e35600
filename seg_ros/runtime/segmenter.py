"""The one path from a frame to its labels."""

import logging
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seg_ros.errors import BadFrame, SegRosError
from seg_ros.graph.contract import DEPTH, IMAGE, LOGITS, Tensors
from seg_ros.imaging.depth import at_common_precision, to_metres
from seg_ros.imaging.frame import Frame, Pixels, Size, check_frame_size, check_same_view
from seg_ros.imaging.overlay import make_palette
from seg_ros.imaging.resize import (
    network_size,
    parse_size,
    resize_frame,
    resize_nearest,
    round_size,
)
from seg_ros.models.card import LabelClass, ModelCard
from seg_ros.models.folder import DEFAULT_MODEL, ModelFolder, open_model
from seg_ros.runtime.backend import Backend, Effort, Engine
from seg_ros.runtime.segmentation import Segmentation
from seg_ros.runtime.selection import open_backend

log = logging.getLogger(__name__)

KEPT_ENGINES = 3


def _suitable_size(frame: Size, card: ModelCard) -> Size:
    return network_size(frame, Size(*card.input_size), card.size_multiple)


def network_inputs(frame: Frame, card: ModelCard, size: Size | None = None) -> Tensors:
    """What the graph is fed for `frame`: at `size`, or else at the size that suits the frame."""
    size = size or _suitable_size(Size.of(frame.rgb), card)
    inputs = {IMAGE: resize_frame(frame.rgb, size)[None]}
    if card.uses_depth:
        depth = np.zeros((1, 1), np.float32) if frame.depth is None else frame.depth
        inputs[DEPTH] = at_common_precision(resize_nearest(depth, size))[None]
    return inputs


class Segmenter:
    """Labels frames of any size. Threads may share one: they take turns on the network."""

    def __init__(self, model: ModelFolder, backend: Backend, input_size: Size | None = None):
        self.model = model
        self.backend = backend
        self.input_size = input_size and round_size(*input_size, model.card.size_multiple)
        self._palette = make_palette([label_class.colour for label_class in model.card.classes])
        self._engines: dict[Size, Engine] = {}
        self._lock = threading.Lock()
        self._warn_of_no_depth = model.card.uses_depth

    @classmethod
    def load(
        cls,
        model: str | Path = DEFAULT_MODEL,
        backend: str = "auto",
        precision: str = "auto",
        input_size: str | tuple[int, int] | None = None,
        threads: int = 0,
        throughput: bool = False,
    ) -> "Segmenter":
        """`model` is a shipped name or a folder. `input_size` is "WxH" or (width, height).

        `threads` limits the network's CPU threads. With `throughput`, calls from several threads
        run side by side on a CPU: more frames a second, though each takes longer.
        """
        text = input_size if isinstance(input_size, str) else "x".join(map(str, input_size or ()))
        size = None if text in ("", "auto") else parse_size(text)
        folder = open_model(model)
        return cls(
            folder, open_backend(folder, backend, precision, Effort(threads, throughput)), size
        )

    @property
    def classes(self) -> list[LabelClass]:
        return self.model.card.classes

    @property
    def threads_to_keep_busy(self) -> int:
        """With this many callers, one prepares or finishes a frame while the network runs."""
        return self.backend.streams + 1

    @property
    def class_names(self) -> list[str]:
        return self.model.card.class_names

    def __str__(self) -> str:
        size = f" at {self.input_size}" if self.input_size else ""
        return f"{self.model.name} on {self.backend.name} in {self.backend.precision}{size}"

    def __call__(self, rgb: Pixels, depth: NDArray[Any] | None = None) -> Segmentation:
        """Label an H x W x 3 uint8 RGB image. The caller may reuse its buffers afterwards.

        `depth` shows the same view, at any size, as float metres or uint16 millimetres.
        """
        rgb = np.array(rgb, order="C")
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
            raise BadFrame(f"Expected H x W x 3 uint8 RGB, but got {rgb.shape} {rgb.dtype}.")
        check_frame_size(Size.of(rgb))
        if depth is None:
            return self.segment(Frame(rgb))
        metres = to_metres(np.asarray(depth))
        check_same_view("Depth", Size.of(metres), "colour", Size.of(rgb))
        return self.segment(Frame(rgb, depth=metres))

    def segment(self, frame: Frame, size: Size | None = None) -> Segmentation:
        """`size` is that of the views, if not the frame's own."""
        if self._warn_of_no_depth and frame.depth is None:
            self._warn_of_no_depth = False
            log.warning("%s got a frame with no depth, which costs it accuracy.", self.model.name)
        inputs = network_inputs(frame, self.model.card, self.input_size)
        outputs = self._run(inputs)
        if not np.isfinite(outputs[LOGITS]).all():
            raise SegRosError(f"{self} gave NaN or infinity. Try precision fp32.")
        return Segmentation(frame, outputs, self._palette, size or Size.of(frame.rgb))

    def prepare(self, frame_size: Size) -> None:
        """Make the engine for such frames now, and not when the first one comes."""
        with self._lock:
            self._engine(self.input_size or _suitable_size(frame_size, self.model.card))

    def close(self) -> None:
        """Free the engines. The next frame, if there is one, makes a new one."""
        with self._lock:
            while self._engines:
                self._engines.popitem()[1].close()

    def _run(self, inputs: Tensors) -> Tensors:
        with self._lock:
            engine = self._engine(Size.of(inputs[IMAGE][0]))
            if self.backend.streams == 1:
                return engine.run(inputs)
        return engine.run(inputs)

    def _engine(self, size: Size) -> Engine:
        engine = self._engines.pop(size, None) or self.backend.engine(size)
        self._engines[size] = engine  # last in the dict is the most recently used
        if len(self._engines) > KEPT_ENGINES:
            self._engines.pop(next(iter(self._engines))).close()
        return engine

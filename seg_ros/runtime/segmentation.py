"""The result for one frame."""

import math
import operator
from concurrent.futures import Future
from functools import cached_property

import cv2
import numpy as np

from seg_ros.errors import SegRosError
from seg_ros.graph.contract import CONFIDENCE, EDGES, GATE, LABELS, LOGITS, Tensors
from seg_ros.imaging.blindness import why_blind
from seg_ros.imaging.frame import UNLABELLED, Frame, Logits, Pixels, Size
from seg_ros.imaging.overlay import DEFAULT_ALPHA, blend
from seg_ros.imaging.resize import resize_frame, resize_nearest
from seg_ros.imaging.upsampling import upsample, upsample_labels
from seg_ros.models.grouping import Grouping
from seg_ros.runtime.arguments import check_share
from seg_ros.runtime.gpu_overlay import GpuOverlay
from seg_ros.support.parallel import on_a_spare_core

LARGE_VIEW = 500_000  # pixels. For fewer, two threads mostly wait for each other's turn in Python


def least_confidence(min_confidence: float) -> int:
    """The lowest byte of `confidence` at which a pixel keeps its label."""
    return math.ceil(255 * min_confidence)


class Segmentation:
    """One frame's labels, as views of the same `size` that are computed when first asked for.

    `blind` says why the frame shows nothing, if it does not. Every label is then 255.
    """

    _gpu_overlay: GpuOverlay | None = None
    _channels: Pixels | None = None  # each pixel's best channel of `logits`
    _coming: Future[tuple[Pixels, Pixels]] | None = None

    def __init__(
        self,
        frame: Frame,
        outputs: Tensors,
        grouping: Grouping,
        palette: Pixels,
        size: Size,
        min_confidence: float,
    ) -> None:
        self.size = size
        self.frame = frame
        self.blind = why_blind(frame.rgb)
        self._min_confidence = min_confidence
        self.grouping = grouping
        self._outputs, self._palette = outputs, palette

    @cached_property
    def logits(self) -> Logits:
        """At the network's own stride. Some imports give none, and a GPU only with `adjust`."""
        return self.grouping.apply(self._outputs[LOGITS][0])

    @cached_property
    def labels(self) -> Pixels:
        """H x W uint8 class ids. 255 is a class that was dropped, or too low a confidence."""
        if not self._min_confidence or not self.has_confidence:
            return self.likeliest
        doubtful = self.confidence < least_confidence(self._min_confidence)
        # 255 has every bit set, so this is a select, at a fraction of `np.where`'s time.
        return self.likeliest | doubtful.view(np.uint8) * np.uint8(UNLABELLED)

    @cached_property
    def likeliest(self) -> Pixels:
        """The labels, however low their confidence."""
        grouping = self.grouping
        if self.blind:
            return np.full(self.size[::-1], UNLABELLED, np.uint8)
        if not self.has_confidence:
            ids = cv2.LUT(self._outputs[LABELS][0], grouping.id_of_class)
            return resize_nearest(ids, self.size)
        if self.has(LABELS):
            return self._outputs[LABELS][0]
        channels = self._channels
        if channels is None:
            channels = upsample_labels(self.logits, self.size)
        return cv2.LUT(channels, grouping.id_of_channel) if grouping.drops else channels

    @cached_property
    def confidence(self) -> Pixels:
        """H x W uint8: the top probability x 255."""
        if not self.has_confidence:
            raise SegRosError("This model gives only labels, and so no confidence.")
        if self.blind:
            return np.zeros(self.size[::-1], np.uint8)
        if self.has(CONFIDENCE):
            return self._outputs[CONFIDENCE][0]
        both = self._coming.result() if self._coming else upsample(self.logits, self.size)
        self._channels, confidence = both
        return confidence

    def expect_confidence(self) -> None:
        """Call it before asking for labels, and the two together take less time."""
        if self.blind or not self.has_confidence or self.has(CONFIDENCE):
            return
        if math.prod(self.size) >= LARGE_VIEW and not self._min_confidence:
            self._coming = self._coming or on_a_spare_core(upsample, self.logits, self.size)
        if not self._coming:
            _ = self.confidence

    @property
    def has_confidence(self) -> bool:
        return self.has(LOGITS) or self.has(CONFIDENCE)

    def has(self, extra: str) -> bool:
        """Whether the model gives `gate` or `edges`."""
        return extra in self._outputs

    @cached_property
    def gate(self) -> Pixels:
        """H x W uint8: how much depth the network let in, from 0 for none to 255 for all."""
        return self._as_bytes(GATE, "This model has no depth gate. dfe_nyuv2 has one.")

    @cached_property
    def edges(self) -> Pixels:
        """H x W uint8: thin lines between classes, as bright as the edge detector is sure."""
        # The detector alone draws broad bands, which merge around a pole or a person.
        chances = self._as_bytes(EDGES, "This model gives no edges. An edge_segnet does.")
        labels, differs = self.likeliest, np.zeros(chances.shape, bool)
        differs[:, :-1] = labels[:, :-1] != labels[:, 1:]
        differs[:-1] |= labels[:-1] != labels[1:]
        return chances * differs

    def _as_bytes(self, extra: str, if_missing: str) -> Pixels:
        if not self.has(extra):
            raise SegRosError(if_missing)
        return cv2.resize(cv2.convertScaleAbs(self._outputs[extra][0, 0], alpha=255), self.size)

    @property
    def color_mask(self) -> Pixels:
        """H x W x 3 uint8 RGB: the class colours alone, with black for 255."""
        return cv2.applyColorMap(self.labels, self._palette)

    def overlay(self, alpha: float = DEFAULT_ALPHA) -> Pixels:
        """H x W x 3 uint8 RGB: the class colours over the frame, `alpha` of the way."""
        check_share("alpha", alpha)
        if self._gpu_overlay and all(map(operator.is_, self._drawn_from, self._overlay_sources())):
            drawn = self._gpu_overlay.take(alpha)
            if drawn is not None:
                return drawn
        return blend(resize_frame(self.frame.rgb, self.size), self.labels, self._palette, alpha)

    def offer_overlay(self, overlay: GpuOverlay) -> None:
        """It is used only while the frame and the views are those that it was drawn from."""
        self._gpu_overlay, self._drawn_from = overlay, self._overlay_sources()

    def _overlay_sources(self) -> tuple[Pixels, ...]:
        return self.frame.rgb, self.likeliest, self.confidence

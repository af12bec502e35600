"""The result for one frame."""

from functools import cached_property

from seg_ros.imaging.frame import Frame, Logits, Pixels, Size
from seg_ros.imaging.overlay import DEFAULT_ALPHA, blend
from seg_ros.imaging.upsampling import Upsampler


class Segmentation:
    """Each view has the frame's size, and is computed when it is first asked for."""

    def __init__(self, frame: Frame, logits: Logits, palette: Pixels) -> None:
        self.frame = frame
        self.logits = logits
        self._palette = palette

    @cached_property
    def labels(self) -> Pixels:
        """H x W uint8 class ids."""
        return self._upsampler.labels()

    @cached_property
    def confidence(self) -> Pixels:
        """H x W uint8: the top probability x 255."""
        return self._upsampler.confidence()

    def overlay(self, alpha: float = DEFAULT_ALPHA) -> Pixels:
        """H x W x 3 uint8 RGB: the class colours over the frame, `alpha` of the way."""
        if not 0 <= alpha <= 1:
            raise ValueError(f"alpha must be from 0 to 1, not {alpha}.")
        return blend(self.frame.rgb, self.labels, self._palette, alpha)

    @cached_property
    def _upsampler(self) -> Upsampler:
        return Upsampler(self.logits, Size.of(self.frame.rgb))

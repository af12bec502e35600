"""A camera frame, and the words used for images everywhere else."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seg_ros.errors import BadFrame

Pixels = NDArray[Any]  # uint8: H x W x 3 colour, or H x W labels
Logits = NDArray[np.float32]  # classes x h x w

UNLABELLED = 255
MAX_PIXELS = 8192 * 8192
MAX_SIDE = 16384


class Size(NamedTuple):
    width: int
    height: int

    @classmethod
    def of(cls, image: Pixels) -> "Size":
        return cls(image.shape[1], image.shape[0])

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


def check_frame_size(size: Size) -> None:
    if min(size) < 1:
        raise BadFrame(f"The frame is empty ({size}).")
    if size.width * size.height > MAX_PIXELS or max(size) > MAX_SIDE:
        raise BadFrame(
            f"The frame is {size}. The limit is {MAX_PIXELS // 10**6} megapixels, "
            f"and {MAX_SIDE} pixels a side."
        )


@dataclass(frozen=True)
class Frame:
    rgb: Pixels
    name: str = ""
    true_labels: Pixels | None = None

"""Class colours over a frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from seg_ros.imaging.frame import Pixels

DEFAULT_ALPHA = 0.5


def make_palette(colours: Sequence[tuple[int, int, int]]) -> Pixels:
    palette = np.zeros((256, 1, 3), np.uint8)
    palette[: len(colours), 0] = colours
    return palette


def blend(rgb: Pixels, labels: Pixels, palette: Pixels, alpha: float) -> Pixels:
    colours = cv2.applyColorMap(labels, palette)
    return cv2.addWeighted(colours, alpha, rgb, 1 - alpha, 0, dst=colours)

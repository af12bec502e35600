"""Counting the values in label images."""

import cv2
import numpy as np
from numpy.typing import NDArray

from seg_ros.imaging.frame import Pixels

EXACT_IN_FLOAT32 = 2**24  # OpenCV counts in float32


def count_values(*images: Pixels) -> NDArray[np.int64]:
    """256 counts for one uint8 image. For two, 256 x 256 counts of their pairs of pixels."""
    flat, axes = [image.reshape(1, -1) for image in images], len(images)
    counts = np.zeros((256,) * axes, np.int64)
    for start in range(0, flat[0].size, EXACT_IN_FLOAT32):
        pieces = [each[:, start : start + EXACT_IN_FLOAT32] for each in flat]
        found = cv2.calcHist(pieces, list(range(axes)), None, [256] * axes, [0, 256] * axes)
        counts += found.reshape(counts.shape).astype(np.int64)
    return counts

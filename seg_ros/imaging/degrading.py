"""What poor light, motion and compression do to an image."""

import cv2
import numpy as np

from seg_ros.imaging.frame import Pixels


def darkened(rgb: Pixels, brightness: float) -> Pixels:
    return cv2.convertScaleAbs(rgb, alpha=brightness)


def blurred(rgb: Pixels, sigma: float) -> Pixels:
    return cv2.GaussianBlur(rgb, (0, 0), sigma)


def smeared(rgb: Pixels, across: int, down: int) -> Pixels:
    """Motion blur, to this many pixels on each side."""
    kernel = np.zeros((2 * abs(down) + 1, 2 * abs(across) + 1), np.float32)
    centre = np.abs([across, down])
    ends = [(centre + side * np.array([across, down])).tolist() for side in (-1, 1)]
    cv2.line(kernel, ends[0], ends[1], (1,))
    return cv2.filter2D(rgb, -1, kernel / kernel.sum())


def noisy(rgb: Pixels, sigma: float, rng: np.random.Generator) -> Pixels:
    return cv2.addWeighted(rgb, 1, rng.standard_normal(rgb.shape, np.float32), sigma, 0, None, 0)


def compressed(rgb: Pixels, quality: int) -> Pixels:
    """Through JPEG and back."""
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    decoded = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    assert decoded is not None
    return cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB)

"""Random changes that turn one labelled frame into a training crop."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from seg_ros.imaging.degrading import blurred, compressed, darkened, noisy, smeared
from seg_ros.imaging.frame import UNLABELLED, Frame, Pixels, Size
from seg_ros.imaging.resize import resize_nearest
from seg_ros.training.recipe import Augmentation

PADDING_COLOUR = (124, 116, 104)
LUMA = np.array([0.299, 0.587, 0.114])


def random_crop(
    frame: Frame, settings: Augmentation, label_stride: int, rng: np.random.Generator
) -> Frame:
    """Scale, tilt, flip and crop. The labels come out `label_stride` times smaller."""
    crop = Size(*settings.crop)
    scale = math.exp(rng.uniform(*np.log(settings.scale)))
    scaled = np.array(Size.of(frame.rgb)) * scale
    if settings.stretch:
        scaled *= np.exp(rng.uniform(-0.5, 0.5) * settings.stretch * np.array([1, -1]))
    spare = scaled - crop
    # Drawing past the ends and clipping shows the frame's edges about as often as its middle.
    origin = spare * np.clip(rng.uniform(-0.15, 1.15, 2), 0, 1)
    mirrored = settings.flip and rng.random() < 0.5
    angle = rng.triangular(-settings.tilt, 0, settings.tilt) if settings.tilt else 0

    def warp(image: Pixels, stride: int, method: int, fill: tuple[int, ...]) -> Pixels:
        source_per_scaled = np.array(Size.of(image)) / scaled
        step = source_per_scaled * stride
        start = (origin + stride / 2) * source_per_scaled - 0.5
        matrix = np.array([[step[0], 0, start[0]], [0, step[1], start[1]]])
        size = (crop.width // stride, crop.height // stride)
        centre = ((size[0] - 1) / 2, (size[1] - 1) / 2)
        matrix = matrix @ np.vstack([cv2.getRotationMatrix2D(centre, angle, 1), (0, 0, 1)])
        flags = method | cv2.WARP_INVERSE_MAP
        warped = cv2.warpAffine(image, matrix, size, flags=flags, borderValue=fill)
        return cv2.flip(warped, 1) if mirrored else warped

    assert frame.true_labels is not None
    rgb = warp(frame.rgb, 1, cv2.INTER_LINEAR, PADDING_COLOUR)
    labels = warp(frame.true_labels, label_stride, cv2.INTER_NEAREST, (UNLABELLED,))
    if frame.depth is None:
        return Frame(rgb, frame.name, labels)
    # What looks larger is nearer, so that things keep their real size.
    depth = warp(frame.depth, 1, cv2.INTER_NEAREST, (0,)) / np.float32(scale)
    return Frame(rgb, frame.name, labels, depth)


def class_mix(crop: Frame, other: Frame, rng: np.random.Generator) -> Frame:
    """`crop`, with half of the classes of `other` in front (Olsson, Tranheden, Pinto, Svensson)."""
    assert crop.true_labels is not None
    assert other.true_labels is not None
    is_taken = rng.random(256) < 0.5
    is_taken[UNLABELLED] = False
    taken = is_taken[other.true_labels]
    pixels = resize_nearest(taken, Size.of(crop.rgb))
    rgb = cv2.copyTo(other.rgb, pixels.view(np.uint8), crop.rgb.copy())
    depth = None
    if crop.depth is not None and other.depth is not None:
        depth = np.where(pixels, other.depth, crop.depth)
    return Frame(rgb, crop.name, np.where(taken, other.true_labels, crop.true_labels), depth)


def random_colour(rgb: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    """Brightness, contrast, saturation, white balance and gamma."""
    brightness, contrast, saturation, gamma = np.exp(rng.uniform(-strength, strength, 4))
    balance = np.exp(rng.uniform(-strength, strength, (3, 1)) / 4)
    mix = _saturating(saturation) * balance * brightness * contrast
    offset = np.full((3, 1), (1 - contrast) * brightness * np.mean(cv2.mean(rgb)[:3]))
    curve = np.round(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8)
    return cv2.LUT(cv2.transform(rgb, np.hstack([mix, offset])), curve)


def random_saturation(rgb: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    return cv2.transform(rgb, _saturating(math.exp(rng.uniform(-strength, strength))))


def _saturating(factor: float) -> NDArray[np.float64]:
    return factor * np.eye(3) + (1 - factor) * LUMA


def random_degradation(rgb: Pixels, chance: float, rng: np.random.Generator) -> Pixels:
    """The blur and the noise of a worse camera."""
    if rng.random() < chance:
        rgb = cv2.GaussianBlur(rgb, (5, 5), rng.uniform(0.4, 1.2))
    if rng.random() < chance:
        reach = int(rng.integers(2, 11))
        noise = rng.integers(-reach, reach + 1, rgb.shape, np.int16)
        rgb = cv2.add(rgb, noise, dtype=cv2.CV_8U)
    return rgb


def random_hardship(rgb: Pixels, chance: float, rng: np.random.Generator) -> Pixels:
    """Darkness, strong blur, strong noise and JPEG, each by its own draw, in a camera's order."""
    if rng.random() < chance:
        rgb = darkened(rgb, math.exp(rng.uniform(math.log(0.15), math.log(0.7))))
    if rng.random() < chance / 2:
        rgb = blurred(rgb, rng.uniform(0.8, 2.5))
    elif rng.random() < chance / 2:
        rgb = smeared(rgb, int(rng.integers(-6, 7)), int(rng.integers(4)))
    if rng.random() < chance:
        rgb = noisy(rgb, rng.uniform(3, 22), rng)
    if rng.random() < chance:
        rgb = compressed(rgb, int(rng.integers(10, 70)))
    return rgb

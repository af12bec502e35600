"""Lawns and stairs, drawn onto labelled frames, since few photos of them may be used."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from seg_ros.imaging.frame import Frame, Pixels, Size
from seg_ros.training.data.obstacle_augment import laid_flat

GROUND, OTHER = 0, 1
LAWN_PLAN = Size(1400, 1400)  # pixels of a lawn as seen from above
TREAD, RISER = 0.28, 0.17  # metres
NOSE = 0.025  # the lit front edge of a step


def _tiled(patch: Pixels, size: Size) -> Pixels:
    return cv2.copyMakeBorder(patch, 0, size.height, 0, size.width, cv2.BORDER_REFLECT)[
        : size.height, : size.width
    ]


def _covered(frame: Frame, rgb: Pixels, where: NDArray[np.bool_]) -> Frame:
    assert frame.true_labels is not None
    cover = cv2.blur(where.astype(np.float32), (3, 3))[..., None]
    mixed = (frame.rgb * (1 - cover) + np.clip(rgb, 0, 255) * cover).astype(np.uint8)
    return Frame(mixed, frame.name, np.where(where, np.uint8(OTHER), frame.true_labels))


def _horizon(is_ground: NDArray[np.bool_]) -> int:
    return int(is_ground.any(1).argmax()) - len(is_ground) // 30


def with_lawn(frame: Frame, grasses: Sequence[Pixels], rng: np.random.Generator) -> Frame:
    """Grass takes the place of the ground on one side of a line, under the frame's own shadows."""
    size, is_ground = Size.of(frame.rgb), np.asarray(frame.true_labels) == GROUND
    top, zoom = _horizon(is_ground), rng.uniform(0.3, 0.9)
    grass = cv2.resize(grasses[int(rng.integers(len(grasses)))], None, fx=zoom, fy=2 * zoom)
    corners = [
        (0, top),
        (size.width, top),
        (2 * size.width, size.height),
        (-size.width, size.height),
    ]
    lawn = laid_flat(_tiled(grass, LAWN_PLAN), corners, size, cv2.BORDER_REFLECT)
    light = cv2.blur(frame.rgb.mean(2), (9, 9)) + 1
    light = np.clip(light / np.median(light[is_ground]), 0.3, 1.2)[..., None]
    tint = rng.uniform(0.55, 1.15) * rng.uniform(0.85, 1.1, 3)

    rows, columns = np.indices(is_ground.shape)
    far, near = rng.uniform(0.3, 0.7) * size.width, rng.uniform(-0.6, 1.6) * size.width
    border = far + (near - far) * (rows - top) / (size.height - top)
    side = (columns < border) ^ (rng.random() < 0.5)
    return _covered(frame, lawn * light * tint, is_ground & side)


def with_stairs(frame: Frame, rng: np.random.Generator) -> Frame:
    """A flight that goes up from the ground, and is made of the same stuff."""
    size, is_ground = Size.of(frame.rgb), np.asarray(frame.true_labels) == GROUND
    top, focal = _horizon(is_ground), rng.uniform(0.6, 1) * size.width
    eye, half_width = rng.uniform(0.3, 1.3), rng.uniform(0.6, 2.5)
    distance = focal * eye / ((size.height - top) * rng.uniform(0.35, 1.1))
    foot = np.array([rng.uniform(-0.3, 0.3) * distance, eye, distance])
    turn = cv2.Rodrigues(np.array([0, rng.normal(0, 0.25), 0]))[0]
    gain = np.zeros(size[::-1], np.float32)

    def face(near: tuple[float, float], far: tuple[float, float], brightness: float) -> None:
        """Each edge by its height and its distance from the flight's foot."""
        edges = [(-1, near), (1, near), (1, far), (-1, far)]
        corners = np.array([(side * half_width, -up, back) for side, (up, back) in edges])
        x, y, z = (corners @ turn.T + foot).T
        outline = np.column_stack([x, y]) * focal / np.maximum(z, 0.1)[:, None]
        outline += (size.width / 2, top)
        cv2.fillPoly(gain, [outline.astype(np.int32)], (brightness,))

    riser, tread = rng.uniform(0.3, 0.85), rng.uniform(0.9, 1.25)
    nose, recess = tread * rng.uniform(0.9, 1.3), riser * rng.uniform(0.3, 1)
    for step in range(rng.integers(2, 12), 0, -1):  # near steps hide far ones
        up, back = step * RISER, (step - 1) * TREAD
        if up < eye:
            face((up, back), (up, back + TREAD), tread)
        face((up - RISER, back), (up, back), riser * rng.uniform(0.92, 1.08))
        face((up - 2 * NOSE, back), (up, back), recess)
        face((up - NOSE, back), (up, back), nose)
    near_ground = np.s_[-size.height // 5 :, size.width // 3 : -size.width // 3]
    stuff = _tiled(frame.rgb[near_ground], size) * rng.uniform(0.8, 1.15, 3) ** rng.integers(2)
    return _covered(frame, stuff * cv2.GaussianBlur(gain, (3, 3), 0)[..., None], gain > 0)

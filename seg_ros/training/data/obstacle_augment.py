"""Training crops that teach what is ground and what is not, however low in the picture."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from seg_ros.imaging.frame import UNLABELLED, Frame, Pixels, Size
from seg_ros.imaging.resize import resize_nearest

GroundTable = NDArray[np.bool_]  # for each of the 256 ids

WINDOW_SHARES = (0.12, 0.7)  # of the frame's width
WINDOW_TRIES = 30
PASTED_SHARES = (0.12, 0.6)  # of the crop's width and height
PLAN_SIDE = 256  # pixels of the ground as seen from above
PAINTED_LETTERS = "ABEKLOPSTUVW0238<>#="
PAINTS = np.array([[1, 1, 1], [1, 1, 1], [1, 0.85, 0.25]])  # white twice as often as yellow


def close_up(
    frame: Frame, is_ground: GroundTable, size: Size, rng: np.random.Generator
) -> Frame | None:
    """A part of `frame` with no ground, magnified to `size`, as a camera sees a wall from near.

    Returns None if it finds no such part.
    """
    assert frame.true_labels is not None
    width, height = Size.of(frame.rgb)
    for _ in range(WINDOW_TRIES):
        across = max(round(width * math.exp(rng.uniform(*np.log(WINDOW_SHARES)))), 1)
        down = min(max(across * size.height // size.width, 1), height)
        left, top = rng.integers(width - across + 1), rng.integers(height - down + 1)
        window = np.s_[top : top + down, left : left + across]
        labels = frame.true_labels[window]
        if _among(is_ground, labels).any() or np.mean(labels == UNLABELLED) > 0.5:
            continue
        depth = None
        if frame.depth is not None:
            depth = resize_nearest(frame.depth[window], size) * np.float32(across / size.width)
        rgb = cv2.resize(frame.rgb[window], size)
        return Frame(rgb, frame.name, resize_nearest(labels, size), depth)
    return None


def with_obstacle(
    crop: Frame, source: Frame, is_ground: GroundTable, rng: np.random.Generator
) -> Frame:
    """`crop`, with a piece of `source` that is not ground standing on its ground."""
    assert crop.true_labels is not None
    size = Size.of(crop.rgb)
    feet = np.flatnonzero(resize_nearest(_among(is_ground, crop.true_labels), size))
    piece = close_up(source, is_ground, size, rng)
    if piece is None or not len(feet):
        return crop
    assert piece.true_labels is not None
    row, column = divmod(feet[rng.integers(len(feet))], size.width)
    covered = _outline(size, np.array([column, row]), rng)
    shade = cv2.blur(covered, (15, 15)) * rng.uniform(0, 0.6)
    cover = cv2.blur(covered, (3, 3))
    rgb = _mixed(crop.rgb, [(1 - shade) * (1 - cover)] * 3, piece.rgb, [cover] * 3)
    small = Size.of(crop.true_labels)
    labels = np.where(
        resize_nearest(covered, small), resize_nearest(piece.true_labels, small), crop.true_labels
    )
    return Frame(rgb, crop.name, labels)


def _outline(size: Size, foot: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.float32]:
    """1 inside a box or a heap whose lowest edge is at about `foot`."""
    smallest, largest = np.log(PASTED_SHARES)
    extent = np.exp(rng.uniform(smallest, largest, 2)) * size
    if rng.random() < 0.6:
        corners = np.array([[-0.5, 0], [0, 0.05], [0.5, 0], [0.5, -1], [-0.5, -1]])
        corners += rng.normal(0, 0.06, corners.shape)
    else:
        angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
        radii = rng.uniform(0.35, 0.6, (len(angles), 1))
        corners = radii * np.column_stack([np.cos(angles), np.sin(angles)]) - (0, 0.4)
    covered = np.zeros(size[::-1], np.float32)
    cv2.fillPoly(covered, [(foot + corners * extent).astype(np.int32)], (1,))
    return covered


def with_other_surface(
    crop: Frame, recoloured: Pixels, classes: GroundTable, rng: np.random.Generator
) -> Frame:
    """`crop`, whose `classes` have the colours of `recoloured` and the grain of cloth or stone."""
    assert crop.true_labels is not None
    size = Size.of(crop.rgb)
    chosen = cv2.resize(_among(classes, crop.true_labels).astype(np.float32), size)
    columns, rows = (int(side / 2 ** rng.uniform(0, 5)) + 1 for side in size)
    grain = cv2.resize(rng.standard_normal((rows, columns), np.float32), size)
    tint = np.exp(rng.uniform(-0.4, 0.25, 3)).tolist()
    grained = chosen * (1 + rng.uniform(0, 0.15) * grain)
    rgb = _mixed(crop.rgb, [1 - chosen] * 3, recoloured, [gain * grained for gain in tint])
    return Frame(rgb, crop.name, crop.true_labels, crop.depth)


def with_markings(crop: Frame, is_ground: GroundTable, rng: np.random.Generator) -> Frame:
    """`crop`, with lines and letters painted on its ground, and perhaps a shadow across it."""
    assert crop.true_labels is not None
    size = Size.of(crop.rgb)
    plan = np.zeros((PLAN_SIDE, PLAN_SIDE), np.uint8)
    for start, end in rng.integers(0, PLAN_SIDE, (rng.integers(4), 2, 2)).tolist():
        cv2.line(plan, start, end, (255,), int(2 ** rng.uniform(1, 3.5)))
    letters = "".join(rng.choice(list(PAINTED_LETTERS), rng.integers(5)))
    place, scale = rng.integers(0, PLAN_SIDE, 2).tolist(), rng.uniform(1, 3)
    cv2.putText(plan, letters, place, cv2.FONT_HERSHEY_SIMPLEX, scale, (255,), round(2 * scale))
    corners = np.array([[0.2, 0.3], [0.8, 0.3], [1.6, 1.05], [-0.6, 1.05]]) * size
    on_ground = cv2.resize(_among(is_ground, crop.true_labels).astype(np.float32), size)
    paint = laid_flat(plan, corners, size) * on_ground * (rng.uniform(0.4, 1) / 255)
    patches = cv2.resize(rng.standard_normal((8, 4), np.float32), size, None, 0, 0, cv2.INTER_CUBIC)
    shade = np.clip(4 * patches, 0, 1) * on_ground * max(rng.uniform(-0.7, 0.7), 0)
    colour = PAINTS[rng.integers(len(PAINTS))] * rng.uniform(0.5, 1)
    painted = [paint * (1 - shade) * gain for gain in colour.tolist()]
    rgb = _mixed(crop.rgb, [(1 - paint) * (1 - shade)] * 3, np.full_like(crop.rgb, 255), painted)
    return Frame(rgb, crop.name, crop.true_labels, crop.depth)


def laid_flat(
    plan: Pixels, corners: ArrayLike, size: Size, border: int = cv2.BORDER_CONSTANT
) -> Pixels:
    """A view of `plan`, with its corners at these pixels, clockwise from the far left."""
    outline = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * Size.of(plan)
    view = cv2.getPerspectiveTransform(outline.astype(np.float32), np.array(corners, np.float32))
    return cv2.warpPerspective(plan, view, size, borderMode=border)


def _among(classes: GroundTable, labels: Pixels) -> Pixels:
    """1 where a pixel is of one of `classes`, and otherwise 0."""
    return cv2.LUT(labels, classes.view(np.uint8))


def _mixed(
    first: Pixels, first_weights: list[Pixels], second: Pixels, second_weights: list[Pixels]
) -> Pixels:
    """The sum of two images, each channel times its own plane of weights.

    numpy would take several times as long, to spread a plane over three channels.
    """
    one = cv2.multiply(first, cv2.merge(first_weights), dtype=cv2.CV_32F)
    other = cv2.multiply(second, cv2.merge(second_weights), dtype=cv2.CV_32F)
    return cv2.add(one, other, dtype=cv2.CV_8U)

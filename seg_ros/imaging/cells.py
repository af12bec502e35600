"""Exact bilinear interpolation of logits, in chosen cells only.

Four neighbouring logits span a cell, and the pixels between them are its patch. Cells are the last
axis of every array here, so that each of NumPy's loops is a long one.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seg_ros.imaging.frame import Logits, Pixels, Size

Array = NDArray[Any]

CHUNK_VALUES = 2**17  # fits the cache
CORNERS = 4


class _Axis(NamedTuple):
    """How pixels fall into cells along one axis. Cell k lies between logits k - 1 and k."""

    has_pixels: Array  # for each cell
    pixels: Array  # place in the patch x cell. A short patch repeats its last pixel
    phases: Array  # how far across its cell each of those is, from 0 to 1
    ends: Array  # 2 x cell: its logits
    corner: Array  # for each pixel, one logit of its cell


@lru_cache(maxsize=16)
def _axis(logits: int, pixels: int) -> _Axis:
    cells = np.arange(logits + 2)
    edges = np.clip(-((logits - (2 * cells - 1) * pixels) // (2 * logits)), 0, pixels)
    cells, start, length = cells[:-1], edges[:-1], np.diff(edges)
    places = start + np.minimum(np.arange(length.max())[:, None], length - 1)
    phases = ((places + 0.5) * logits / pixels + 0.5 - cells).astype(np.float32)
    ends = np.clip([cells - 1, cells], 0, logits - 1)
    return _Axis(length > 0, places, phases, ends, np.repeat(ends[1], length))


def spread(small: Pixels, size: Size) -> Pixels:
    """The full-size image in which each pixel has the value of one of its cell's corners."""
    y, x = _axis(small.shape[0], size.height), _axis(small.shape[1], size.width)
    return small.take(x.corner, 1).take(y.corner, 0)


class Cells(NamedTuple):
    """Some cells with their contenders. One that has fewer than the rest is filled with losers."""

    classes: Array  # contender x cell
    logits: Array  # contender x corner x cell
    corners: Array  # corner x cell: where it is in a flattened plane of logits
    pixels: Array  # row x column x cell: where it is in the flattened image
    down: Array  # row x cell: how far down the cell it is
    across: Array  # column x cell

    def interpolate(self, planes: Array) -> Array:
        """From plane x corner x cell to plane x row x column x cell."""
        left, right = planes[:, ::2, None], planes[:, 1::2, None]
        edges = left + (right - left) * self.across
        top, bottom = edges[:, :1], edges[:, 1:]
        patches = (bottom - top) * self.down[:, None]
        patches += top
        return patches

    def paste(self, patches: Pixels, image: Pixels) -> None:
        image.ravel()[self.pixels] = patches


def contested_cells(
    logits: Logits, winners: Pixels, size: Size, chosen: Array, lead: float
) -> Iterator[Cells]:
    """The cells that are true in `chosen`, which is one larger than the logits each way.

    A cell's contenders are the classes that may come within `lead` of winning there.
    """
    height, width = winners.shape
    y, x = _axis(height, size.height), _axis(width, size.width)
    places = np.flatnonzero(chosen & y.has_pixels[:, None] & x.has_pixels)
    rows, columns = np.divmod(places, width + 1)
    corners = (y.ends.take(rows, 1)[:, None] * width + x.ends.take(columns, 1)).reshape(CORNERS, -1)
    contends = _contenders(logits, winners, corners, lead)
    counts = contends.sum(0, dtype=np.uint8)
    waiting = np.argsort(~counts, kind="stable")  # cells with as many contenders go together
    while len(waiting):
        most = int(counts[waiting[0]])
        fitting = max(CHUNK_VALUES // (most * len(y.pixels) * len(x.pixels)), 1)
        cells, waiting = waiting[:fitting], waiting[fitting:]
        classes = _first_contenders(contends.take(cells, 1), most)
        at, row, column = corners.take(cells, 1), rows[cells], columns[cells]
        yield Cells(
            classes,
            logits.take(classes.astype(np.intp)[:, None] * winners.size + at),
            at,
            y.pixels.take(row, 1)[:, None] * size.width + x.pixels.take(column, 1),
            y.phases.take(row, 1),
            x.phases.take(column, 1),
        )


def _first_contenders(contends: Array, count: int) -> Pixels:
    """Count x cell: its contenders in order, and then other classes. Sorting takes far longer."""
    ranks = contends * np.uint16(256) + ~np.arange(len(contends), dtype=np.uint8)[:, None]
    classes = np.empty((count, contends.shape[1]), np.uint8)
    for row in classes:
        best = ranks.max(0)
        ranks *= ranks != best
        row[:] = ~best.astype(np.uint8)
    return classes


def _contenders(logits: Logits, winners: Pixels, corners: Array, lead: float) -> Array:
    """Class x cell. A class that trails a corner's winner at all corners does so between them."""
    values = logits.reshape(len(logits), -1).take(corners, 1)
    leaders = logits.take(winners.take(corners).astype(np.intp)[:, None] * winners.size + corners)
    return (values >= leaders[:, None] - lead).any(2).all(0)

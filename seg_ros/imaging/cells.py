"""Exact bilinear interpolation of logits, in chosen cells only.

Four neighbouring logits span a cell, and the pixels between them are its patch.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seg_ros.imaging.frame import Logits, Pixels, Size

Array = NDArray[Any]

# Fits the cache, and is too small for BLAS to wake threads that would compete with the network.
CHUNK_PIXELS = 2**16


class _Axis(NamedTuple):
    """How pixels fall into cells along one axis. Cell k lies between logits k - 1 and k."""

    start: Array  # each cell's first pixel
    length: Array  # its number of pixels
    phase: Array  # how far across the cell that first pixel is, from 0 to 1
    step: float  # how much further each next pixel is
    corner: Array  # for each pixel, one logit of its cell


@lru_cache(maxsize=16)
def _axis(logits: int, pixels: int) -> _Axis:
    cells = np.arange(logits + 2)
    edges = np.clip(-((logits - (2 * cells - 1) * pixels) // (2 * logits)), 0, pixels)
    start, length, step = edges[:-1], np.diff(edges), logits / pixels
    phase = (start + 0.5) * step + 0.5 - cells[:-1]
    corner = np.repeat(np.minimum(cells[:-1], logits - 1), length)
    return _Axis(start, length, phase.astype(np.float32), step, corner)


@lru_cache(maxsize=4)
def _basis(height: int, width: int, step_y: float, step_x: float) -> Array:
    """1, y, x and xy at each pixel of a patch. Any bilinear plane is a mix of the four."""
    y, x = np.indices((height, width)).reshape(2, -1) * np.array([[step_y], [step_x]])
    return np.stack([np.ones_like(y), y, x, y * x]).astype(np.float32)


class Cells:
    """The cells that are true in `chosen`, which is one larger than the logits each way.

    In each, only the contenders count: the classes that come within `lead` of winning there.
    The caller fills `patches` from `ranks`, a chunk at a time, and pastes them into an image.
    """

    def __init__(
        self, logits: Logits, winners: Pixels, size: Size, chosen: Array, lead: float
    ) -> None:
        self._y, self._x = _axis(logits.shape[1], size.height), _axis(logits.shape[2], size.width)
        self._patch = (int(self._y.length.max()), int(self._x.length.max()))
        self._basis = _basis(*self._patch, self._y.step, self._x.step)
        rows, columns = np.nonzero(chosen & (self._y.length[:, None] > 0) & (self._x.length > 0))
        self._find_contenders(logits, winners, rows, columns, lead)
        self.patches = np.empty((len(rows), self._basis.shape[1]), np.uint8)

    def spread(self, small: Pixels) -> Pixels:
        """The full-size image in which each pixel has the value of one of its cell's corners."""
        return small.take(self._x.corner, 1).take(self._y.corner, 0)

    def _find_contenders(
        self, logits: Logits, winners: Pixels, rows: Array, columns: Array, lead: float
    ) -> None:
        classes, height, width = logits.shape
        above, below = np.maximum(rows - 1, 0) * width, np.minimum(rows, height - 1) * width
        left, right = np.maximum(columns - 1, 0), np.minimum(columns, width - 1)
        at = np.stack([above + left, below + left, above + right, below + right])
        corners = logits.reshape(classes, -1).take(at, 1)  # class x corner x cell

        # A class that trails one corner's winner at all four corners does so in between, too.
        every_cell, corner_winners = np.arange(len(rows)), winners.take(at)
        matters = np.ones((classes, len(rows)), bool)
        for winner in corner_winners:
            bar = np.ascontiguousarray(corners[winner, :, every_cell].T) - lead
            matters &= (corners >= bar).any(1)

        # Most contested first: the cells that have an n-th contender are then always a prefix.
        contenders = matters.sum(0, dtype=np.uint8)
        order = np.argsort(~contenders, kind="stable")
        self._rows, self._columns, self._contenders = rows[order], columns[order], contenders[order]
        cell, label = np.divmod(np.flatnonzero(matters.T[order]), classes)
        self._first_contender = np.cumsum(self._contenders, dtype=int) - self._contenders
        self._contender_labels = label.astype(np.uint8)[:, None]

        # Each contender's logits as weights on the basis, counted from its cell's first pixel.
        origin, down, across, diagonal = corners[label, :, order[cell]].T
        y, x = self._y.phase[self._rows][cell], self._x.phase[self._columns][cell]
        twist = diagonal - across - down + origin
        slope_y, slope_x = down - origin + twist * x, across - origin
        start = origin + slope_x * x + slope_y * y
        self._contender_planes = np.stack([start, slope_y, slope_x + twist * y, twist], 1)

    def chunks(self) -> Iterator[slice]:
        cells = max(CHUNK_PIXELS // self._basis.shape[1], 1)
        return (slice(start, start + cells) for start in range(0, len(self._rows), cells))

    def ranks(self, cells: slice) -> Iterator[tuple[Array, Array]]:
        """Each cell's first contender, then its second and so on: its class, and its logits."""
        contenders, first = self._contenders[cells], self._first_contender[cells]
        for rank in range(contenders[0]):
            chosen = first[: np.count_nonzero(contenders > rank)] + rank
            planes = self._contender_planes.take(chosen, 0) @ self._basis
            yield self._contender_labels.take(chosen, 0), planes

    def paste_into(self, image: Pixels) -> Pixels:
        patches = self.patches.reshape(-1, *self._patch)
        shapes = self._y.length[self._rows] << 16 | self._x.length[self._columns]
        tops, lefts = self._y.start[self._rows], self._x.start[self._columns]
        for shape in set(shapes.tolist()):
            (height, width), alike = divmod(shape, 1 << 16), np.flatnonzero(shapes == shape)
            # One element for each row of a patch, so that NumPy copies runs instead of bytes.
            run = np.dtype((np.void, width))
            places = (len(image) - height + 1, image.shape[1] - width + 1, height)
            windows = np.ndarray(places, run, image, strides=(*image.strides, image.strides[0]))
            runs = patches[alike, :height, :width].view(run)[..., 0]
            windows[tops[alike], lefts[alike]] = runs
        return image

"""From small logits to labels and confidence at a frame's size.

Four neighbouring logits span a cell. Bilinear interpolation is a weighted mean of the corners, so
where all four choose the same class, every pixel of the cell does. Only the other cells, those on
a boundary, are worked out pixel by pixel, and only for the classes that can win in them.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from seg_ros.imaging.frame import Logits, Pixels, Size

Array = NDArray[Any]

# Fits the cache, and is too small for BLAS to wake threads that would compete with the network.
CHUNK_PIXELS = 2**16

LOG_ODDS_LOW, LOG_ODDS_HIGH = -4.0, 14.0
LOG_ODDS_TO_CONFIDENCE = np.round(
    255 / (1 + np.exp(-np.linspace(LOG_ODDS_LOW, LOG_ODDS_HIGH, 256)))
).astype(np.uint8)


def reference_upsample(logits: Logits, size: Size) -> tuple[Pixels, Pixels]:
    """The definition of labels and confidence. Plain, slow, and what the fast path is held to."""
    large = np.stack([cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR) for plane in logits])
    top_probability = 1 / np.exp(large - large.max(0)).sum(0)
    return large.argmax(0).astype(np.uint8), np.round(255 * top_probability).astype(np.uint8)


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


class Upsampler:
    """Labels equal the reference's. Confidence interpolates log-odds away from boundaries."""

    def __init__(self, logits: Logits, size: Size) -> None:
        self._logits, self._size = logits, size
        self._y, self._x = _axis(logits.shape[1], size.height), _axis(logits.shape[2], size.width)
        self._winners = logits.argmax(0).astype(np.uint8)
        self._find_boundary_cells()
        self._patch = (int(self._y.length.max()), int(self._x.length.max()))
        down, across = np.indices(self._patch, np.float32).reshape(2, -1)
        down, across = down * np.float32(self._y.step), across * np.float32(self._x.step)
        self._basis = np.stack([np.ones_like(down), down, across, down * across])

    def labels(self) -> Pixels:
        patches = np.empty((len(self._rows), self._basis.shape[1]), np.uint8)
        for cells in self._chunks():
            chunk, ranks = patches[cells], self._ranks(cells)
            classes, best = next(ranks)
            chunk[:] = classes
            for classes, plane in ranks:
                held, held_best = chunk[: len(plane)], best[: len(plane)]
                # Classes come in ascending order, so a maximum does the work of a slow select.
                np.maximum(held, (plane > held_best).view(np.uint8) * classes, out=held)
                np.maximum(held_best, plane, out=held_best)

        return self._paste(patches, self._winners.take(self._x.corner, 1).take(self._y.corner, 0))

    def confidence(self) -> Pixels:
        top = self._corners.max(1)
        others = np.einsum("kcn,cn->kn", np.exp(self._corners - top[:, None]), ~self._can_win)
        rest = self._coefficients(top + np.log(others + np.float32(1e-12)), slice(None))
        patches = np.empty((len(self._rows), self._basis.shape[1]), np.uint8)
        for cells in self._chunks():
            planes = [plane for _, plane in self._ranks(cells)]
            best = planes[0].copy()
            for plane in planes[1:]:
                np.maximum(best[: len(plane)], plane, out=best[: len(plane)])
            total = np.zeros_like(best)
            for plane in (*planes, rest[cells] @ self._basis):
                plane -= best[: len(plane)]
                # A patch can overhang its cell, and what is computed there may be huge.
                total[: len(plane)] += np.exp(np.clip(plane, -30, 30, out=plane), out=plane)
            patches[cells] = cv2.convertScaleAbs(np.divide(255, total, out=total))
        return self._paste(patches, self._interior_confidence())

    def _interior_confidence(self) -> Pixels:
        against = np.exp(self._logits - self._logits.max(0)).sum(0) - 1
        log_odds = np.clip(-np.log(np.maximum(against, 1e-7)), LOG_ODDS_LOW, LOG_ODDS_HIGH)
        levels = (log_odds - LOG_ODDS_LOW) * (255 / (LOG_ODDS_HIGH - LOG_ODDS_LOW))
        return cv2.LUT(cv2.resize(cv2.convertScaleAbs(levels), self._size), LOG_ODDS_TO_CONFIDENCE)

    def _find_boundary_cells(self) -> None:
        classes, height, width = self._logits.shape
        padded = cv2.copyMakeBorder(self._winners, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        first = padded[:-1, :-1]
        mixed = (first != padded[:-1, 1:]) | (first != padded[1:, :-1]) | (first != padded[1:, 1:])
        mixed[self._y.length == 0] = mixed[:, self._x.length == 0] = False
        rows, columns = np.nonzero(mixed)
        above, below = np.maximum(rows - 1, 0) * width, np.minimum(rows, height - 1) * width
        left, right = np.maximum(columns - 1, 0), np.minimum(columns, width - 1)
        at = np.stack([above + left, below + left, above + right, below + right])
        corners = self._logits.reshape(classes, -1).take(at, 1).swapaxes(0, 1)  # 4 x class x cell

        # A class that trails one corner's winner at all four corners cannot win in between.
        every_cell, corner_winners = np.arange(len(rows)), self._winners.take(at)
        can_win = np.ones(corners.shape[1:], bool)
        for winner in corner_winners:
            can_win &= (corners > corners[:, winner, every_cell][:, None]).any(0)
        can_win[corner_winners, every_cell] = True

        # Most contested first: the cells that have an n-th contender are then always a prefix.
        contenders = can_win.sum(0, dtype=np.uint8)
        order = np.argsort(~contenders, kind="stable")
        self._rows, self._columns, self._contenders = rows[order], columns[order], contenders[order]
        self._corners, self._can_win = corners.take(order, 2), can_win.take(order, 1)
        cell, label = np.nonzero(self._can_win.T)
        self._first_contender = np.searchsorted(cell, every_cell)
        self._contender_labels = label.astype(np.uint8)[:, None]
        self._contender_planes = self._coefficients(self._corners[:, label, cell], cell)

    def _coefficients(self, corners: Array, cells: Array | slice) -> Array:
        """The weights on `_basis` that interpolate `corners`, from a cell's first pixel on."""
        y, x = self._y.phase[self._rows[cells]], self._x.phase[self._columns[cells]]
        origin, down, across = corners[0], corners[1] - corners[0], corners[2] - corners[0]
        twist = corners[3] - corners[2] - down
        down_here = down + twist * x
        first = origin + across * x + down_here * y
        return np.stack([first, down_here, across + twist * y, twist], 1)

    def _chunks(self) -> Iterator[slice]:
        cells = max(CHUNK_PIXELS // self._basis.shape[1], 1)
        return (slice(start, start + cells) for start in range(0, len(self._rows), cells))

    def _ranks(self, cells: slice) -> Iterator[tuple[Array, Array]]:
        """Each cell's first contender, then its second and so on: its class, and its logits."""
        contenders, first = self._contenders[cells], self._first_contender[cells]
        for rank in range(contenders[0]):
            chosen = first[: np.count_nonzero(contenders > rank)] + rank
            yield self._contender_labels[chosen], self._contender_planes[chosen] @ self._basis

    def _paste(self, patches: Pixels, image: Pixels) -> Pixels:
        patches = patches.reshape(-1, *self._patch)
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

"""From small logits to labels and confidence at a frame's size.

Four neighbouring logits span a cell. Bilinear interpolation is a weighted mean of the corners, so
where all four choose the same class, every pixel of the cell does. Only the other cells, those on
a boundary or in doubt, are worked out pixel by pixel, and only for the classes that matter there.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from seg_ros.imaging.frame import UNLABELLED, Logits, Pixels, Size

Array = NDArray[Any]

# Fits the cache, and is too small for BLAS to wake threads that would compete with the network.
CHUNK_PIXELS = 2**16

NEGLIGIBLE_LEAD = 4.5  # a class this far behind has about 1% of the leader's probability
SURE_LOG_ODDS, HIGHEST_LOG_ODDS = 2.3, 15.0  # from 91% up, confidence is smooth
LOG_ODDS_TO_CONFIDENCE = np.round(
    255 / (1 + np.exp(-np.linspace(SURE_LOG_ODDS, HIGHEST_LOG_ODDS, 256)))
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


@lru_cache(maxsize=4)
def _basis(height: int, width: int, step_y: float, step_x: float) -> Array:
    """1, y, x and xy at each pixel of a patch. Any bilinear plane is a mix of the four."""
    y, x = np.indices((height, width)).reshape(2, -1) * np.array([[step_y], [step_x]])
    return np.stack([np.ones_like(y), y, x, y * x]).astype(np.float32)


class Upsampler:
    """Labels equal the reference's. Confidence interpolates log-odds where the model is sure."""

    def __init__(self, logits: Logits, size: Size) -> None:
        self._logits, self._size = logits, size
        self._y, self._x = _axis(logits.shape[1], size.height), _axis(logits.shape[2], size.width)
        self._patch = (int(self._y.length.max()), int(self._x.length.max()))
        self._basis = _basis(*self._patch, self._y.step, self._x.step)
        self._winners = logits.argmax(0).astype(np.uint8)
        odds_against = np.exp(logits - logits.max(0)).sum(0) - 1
        self._log_odds = -np.log(np.maximum(odds_against, 1e-7))
        self._find_contenders(*self._contested_cells())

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
        patches = np.empty((len(self._rows), self._basis.shape[1]), np.uint8)
        for cells in self._chunks():
            planes = [plane for _, plane in self._ranks(cells)]
            best = planes[0].copy()
            for plane in planes[1:]:
                np.maximum(best[: len(plane)], plane, out=best[: len(plane)])
            total = np.zeros_like(best)
            for plane in planes:
                plane -= best[: len(plane)]
                total[: len(plane)] += np.exp(plane, out=plane)
            patches[cells] = cv2.convertScaleAbs(np.divide(255, total, out=total))
        return self._paste(patches, self._interior_confidence())

    def _interior_confidence(self) -> Pixels:
        levels = (self._log_odds - SURE_LOG_ODDS) * (255 / (HIGHEST_LOG_ODDS - SURE_LOG_ODDS))
        large = cv2.resize(cv2.convertScaleAbs(levels), self._size)
        return np.asarray(cv2.LUT(large, LOG_ODDS_TO_CONFIDENCE))

    def _contested_cells(self) -> tuple[Array, ...]:
        sure_winners = np.where(self._log_odds < SURE_LOG_ODDS, np.uint8(UNLABELLED), self._winners)
        padded = cv2.copyMakeBorder(sure_winners, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        first = padded[:-1, :-1]
        mixed = (first != padded[:-1, 1:]) | (first != padded[1:, :-1]) | (first != padded[1:, 1:])
        mixed |= first == UNLABELLED
        mixed[self._y.length == 0] = mixed[:, self._x.length == 0] = False
        return np.nonzero(mixed)

    def _find_contenders(self, rows: Array, columns: Array) -> None:
        classes, height, width = self._logits.shape
        above, below = np.maximum(rows - 1, 0) * width, np.minimum(rows, height - 1) * width
        left, right = np.maximum(columns - 1, 0), np.minimum(columns, width - 1)
        at = np.stack([above + left, below + left, above + right, below + right])
        corners = self._logits.reshape(classes, -1).take(at, 1)  # class x corner x cell

        # A class far behind one corner's winner at all four corners is so in between, too.
        every_cell, corner_winners = np.arange(len(rows)), self._winners.take(at)
        matters = np.ones((classes, len(rows)), bool)
        for winner in corner_winners:
            bar = np.ascontiguousarray(corners[winner, :, every_cell].T) - NEGLIGIBLE_LEAD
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

    def _chunks(self) -> Iterator[slice]:
        cells = max(CHUNK_PIXELS // self._basis.shape[1], 1)
        return (slice(start, start + cells) for start in range(0, len(self._rows), cells))

    def _ranks(self, cells: slice) -> Iterator[tuple[Array, Array]]:
        """Each cell's first contender, then its second and so on: its class, and its logits."""
        contenders, first = self._contenders[cells], self._first_contender[cells]
        for rank in range(contenders[0]):
            chosen = first[: np.count_nonzero(contenders > rank)] + rank
            planes = self._contender_planes.take(chosen, 0) @ self._basis
            yield self._contender_labels.take(chosen, 0), planes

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

"""From small logits to labels and confidence at a frame's size, with no full-size floats."""

import cv2
import numpy as np

from seg_ros.imaging.cells import Cells
from seg_ros.imaging.frame import Logits, Pixels, Size

NEGLIGIBLE_LEAD = 4.5  # a class this far behind has about 1% of the leader's probability
ALIKE = 0.975  # the overlap of two neighbours' probabilities, above which they are interpolated


def reference_upsample(logits: Logits, size: Size) -> tuple[Pixels, Pixels]:
    """The definition of labels and confidence. Plain, slow, and what the fast path is held to."""
    large = np.stack([cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR) for plane in logits])
    top_probability = 1 / np.exp(large - large.max(0)).sum(0)
    return large.argmax(0).astype(np.uint8), np.round(255 * top_probability).astype(np.uint8)


def best_classes(logits: Logits) -> Pixels:
    """`argmax(0)`, which NumPy would do by transposing first."""
    from_last = np.arange(len(logits), 0, -1, dtype=np.uint8)[:, None, None]
    return len(logits) - ((logits == logits.max(0)).view(np.uint8) * from_last).max(0)


def upsample_labels(logits: Logits, size: Size) -> Pixels:
    """The reference's labels.

    Interpolation is a weighted mean of a cell's corners, so where all four choose one class,
    every pixel between them does. Only the other cells need working out.
    """
    winners = best_classes(logits)
    if Size.of(winners) == size:
        return winners
    padded = cv2.copyMakeBorder(winners, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    first = padded[:-1, :-1]
    mixed = (first != padded[:-1, 1:]) | (first != padded[1:, :-1]) | (first != padded[1:, 1:])
    cells = Cells(logits, winners, size, mixed, lead=0)
    for chunk in cells.chunks():
        patches, ranks = cells.patches[chunk], cells.ranks(chunk)
        classes, best = next(ranks)
        patches[:] = classes
        for classes, plane in ranks:
            held, held_best = patches[: len(plane)], best[: len(plane)]
            # Classes come in ascending order, so a maximum does the work of a slow select.
            np.maximum(held, (plane > held_best).view(np.uint8) * classes, out=held)
            np.maximum(held_best, plane, out=held_best)
    return cells.paste_into(cells.spread(winners))


def upsample_confidence(logits: Logits, size: Size) -> Pixels:
    """The reference's confidence where probabilities change fast, and interpolated elsewhere."""
    roots = np.exp((logits - logits.max(0)) * np.float32(0.5))
    top = 1 / np.einsum("chw,chw->hw", roots, roots)
    if Size.of(top) == size:
        return cv2.convertScaleAbs(top, alpha=255)
    roots *= np.sqrt(top)  # now the square roots of the probabilities
    down = np.einsum("chw,chw->hw", roots[:, 1:], roots[:, :-1]) < ALIKE
    across = np.einsum("chw,chw->hw", roots[:, :, 1:], roots[:, :, :-1]) < ALIKE
    steep = np.zeros(np.add(top.shape, 1), bool)
    steep[1:-1, :-1] = down  # each edge belongs to the cells on both of its sides
    steep[1:-1, 1:] |= down
    steep[:-1, 1:-1] |= across
    steep[1:, 1:-1] |= across

    cells = Cells(logits, best_classes(logits), size, steep, NEGLIGIBLE_LEAD)
    for chunk in cells.chunks():
        planes = [plane for _, plane in cells.ranks(chunk)]
        best = planes[0].copy()
        for plane in planes[1:]:
            np.maximum(best[: len(plane)], plane, out=best[: len(plane)])
        total = np.zeros_like(best)
        for plane in planes:
            plane -= best[: len(plane)]
            total[: len(plane)] += np.exp(plane, out=plane)
        cells.patches[chunk] = cv2.convertScaleAbs(np.divide(255, total, out=total))
    return cells.paste_into(cv2.resize(cv2.convertScaleAbs(top, alpha=255), size))

"""From small logits to labels and confidence at a frame's size, with no full-size floats."""

import cv2
import numpy as np

from seg_ros.imaging.cells import Cells
from seg_ros.imaging.frame import Logits, Pixels, Size

NEGLIGIBLE_LEAD = 4.5  # a class this far behind has about 1% of the leader's probability
# The log-odds against the winner that a byte stands for, and the confidence at each.
LOG_ODDS = np.linspace(-12, 3.3, 256)
CONFIDENCE_AT = np.round(255 / (1 + np.exp(LOG_ODDS))).astype(np.uint8)


def reference_upsample(logits: Logits, size: Size) -> tuple[Pixels, Pixels]:
    """The definition of labels and confidence. Plain, slow, and what the fast path is held to."""
    large = np.stack([cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR) for plane in logits])
    top_probability = 1 / np.exp(large - large.max(0)).sum(0)
    return large.argmax(0).astype(np.uint8), np.round(255 * top_probability).astype(np.uint8)


def best_classes(logits: Logits) -> Pixels:
    """`argmax(0)`, which NumPy would do by transposing first."""
    from_last = np.arange(len(logits), 0, -1, dtype=np.uint8)[:, None, None]
    return len(logits) - ((logits == logits.max(0)).view(np.uint8) * from_last).max(0)


def _disputed(winners: Pixels) -> Pixels:
    """The cells whose four corners do not all choose one class."""
    padded = cv2.copyMakeBorder(winners, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    first = padded[:-1, :-1]
    return (first != padded[:-1, 1:]) | (first != padded[1:, :-1]) | (first != padded[1:, 1:])


def upsample_labels(logits: Logits, size: Size) -> Pixels:
    """The reference's labels.

    Interpolation is a weighted mean of a cell's corners, so where all four choose one class,
    every pixel between them does. Only the other cells need working out.
    """
    winners = best_classes(logits)
    if Size.of(winners) == size:
        return winners
    cells = Cells(logits, winners, size, _disputed(winners), lead=0)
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
    """The reference's confidence in disputed cells.

    In the others, the log-odds against the winner are interpolated. With one rival, that is exact.
    """
    relative = logits - logits.max(0)
    total = np.exp(relative, out=relative).sum(0)
    if Size.of(total) == size:
        return cv2.convertScaleAbs(1 / total, alpha=255)
    log_odds = np.log(np.maximum(total - 1, np.float32(np.exp(LOG_ODDS[0]))))
    per_step = 1 / (LOG_ODDS[1] - LOG_ODDS[0])
    steps = cv2.convertScaleAbs(log_odds, alpha=per_step, beta=-LOG_ODDS[0] * per_step)

    winners = best_classes(logits)
    cells = Cells(logits, winners, size, _disputed(winners), NEGLIGIBLE_LEAD)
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
    return cells.paste_into(cv2.LUT(cv2.resize(steps, size), CONFIDENCE_AT))

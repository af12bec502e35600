"""mIoU and pixel accuracy, from one confusion matrix over all frames."""

from collections.abc import Sequence

import cv2
import msgspec
import numpy as np

from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import UNLABELLED, Pixels

EXACT_IN_FLOAT32 = 2**24


class Scores(msgspec.Struct, frozen=True):
    """In percent. A class that is neither labelled nor predicted has no IoU, and is left out."""

    miou: float
    pixel_accuracy: float
    iou: dict[str, float | None]
    frames: int


class ConfusionMatrix:
    def __init__(self, class_names: Sequence[str]) -> None:
        self._names = class_names
        self._counts = np.zeros((256, 256), np.int64)  # true x predicted
        self._frames = 0

    def add(self, truth: Pixels, predicted: Pixels) -> None:
        if truth.shape != predicted.shape:
            raise ValueError(f"Labels are {truth.shape}, but the prediction is {predicted.shape}.")
        rows = EXACT_IN_FLOAT32 // truth.shape[1]  # calcHist counts in float32
        for top in range(0, len(truth), rows):
            pair = [truth[top : top + rows], predicted[top : top + rows]]
            counts = cv2.calcHist(pair, [0, 1], None, [256, 256], [0, 256, 0, 256])
            self._counts += counts.astype(np.int64)
        self._frames += 1

    def scores(self) -> Scores:
        labelled, classes = self._counts[:UNLABELLED], len(self._names)
        if not labelled.any():
            raise SegRosError("There is nothing to score: no pixel has a label.")
        hits = np.diag(labelled)[:classes]
        unions = labelled.sum(1)[:classes] + labelled.sum(0)[:classes] - hits
        iou = {
            name: float(100 * hit / union) if union else None
            for name, hit, union in zip(self._names, hits, unions, strict=True)
        }
        miou = float(np.mean([value for value in iou.values() if value is not None]))
        return Scores(miou, float(100 * hits.sum() / labelled.sum()), iou, self._frames)

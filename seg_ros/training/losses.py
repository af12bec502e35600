"""Class-balanced cross-entropy, plus Dice."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from seg_ros.imaging.frame import UNLABELLED
from seg_ros.sources.dataset import Dataset
from seg_ros.training.recipe import Loss


def class_weights(dataset: Dataset, balance: float) -> Tensor:
    """Each class's share of the pixels, to the power of minus `balance`."""
    counts = np.zeros(256, np.int64)
    for index in range(len(dataset)):
        counts += np.bincount(dataset.labels(index).ravel(), minlength=256)
    shares = counts[: len(dataset.classes)] / counts.sum()
    return torch.tensor(np.maximum(shares, 1e-3) ** -balance, dtype=torch.float32)


class SegmentationLoss(nn.Module):
    weights: Tensor

    def __init__(self, settings: Loss, weights: Tensor) -> None:
        super().__init__()
        self._dice = settings.dice
        self.register_buffer("weights", weights)

    def forward(self, logits: Tensor, labels: Tensor) -> Tensor:
        logits = logits.float().contiguous()
        logits = functional.interpolate(logits, labels.shape[1:], mode="bilinear")
        log_probabilities = logits.log_softmax(1)
        labelled = (labels != UNLABELLED).float()
        targets = labels.long().masked_fill(labels == UNLABELLED, 0)
        log_true = log_probabilities.gather(1, targets[:, None])[:, 0]

        def per_class(values: Tensor) -> Tensor:
            sums = torch.zeros_like(self.weights)
            return sums.scatter_add(0, targets.flatten(), (values * labelled).flatten())

        pixels = per_class(labelled)
        # The clamps make a batch with no labelled pixel cost nothing, instead of NaN.
        loss = -(per_class(log_true) @ self.weights) / (pixels @ self.weights).clamp(min=1e-6)
        if self._dice:
            predicted = (log_probabilities.exp() * labelled[:, None]).sum((0, 2, 3))
            overlap = 2 * per_class(log_true.exp()) / (predicted + pixels).clamp(min=1)
            present = (pixels > 0).float()
            loss = loss + self._dice * ((1 - overlap) @ present) / present.sum().clamp(min=1)
        return loss

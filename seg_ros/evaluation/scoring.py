"""Scoring a Segmenter on a data set."""

from seg_ros.console import progress_bar
from seg_ros.errors import SegRosError
from seg_ros.evaluation.metrics import ConfusionMatrix, Scores
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.sources.dataset import Dataset


def score(segmenter: Segmenter, dataset: Dataset) -> Scores:
    if dataset.class_names != segmenter.class_names:
        raise SegRosError(
            f"The model's classes ({', '.join(segmenter.class_names)}) are not "
            f"the data set's ({', '.join(dataset.class_names)})."
        )
    matrix = ConfusionMatrix(dataset.class_names)
    with progress_bar("scoring", len(dataset)) as advance:
        for frame in dataset:
            assert frame.true_labels is not None
            matrix.add(frame.true_labels, segmenter.segment(frame).labels)
            advance(frame.name)
    return matrix.scores()

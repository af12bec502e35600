"""The labelled frames of a run, and what must hold of them before it starts."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from seg_ros.datasets.dataset import Dataset
from seg_ros.datasets.registry import open_dataset
from seg_ros.datasets.survey import Survey, survey
from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import Frame
from seg_ros.training.checkpoint import DataRecord
from seg_ros.training.recipe import Recipe

LISTED_PROBLEMS = 50


class Splits(NamedTuple):
    """The frames to learn from, and those held out to score on."""

    training: Dataset
    validation: Dataset


def open_splits(recipe: Recipe, root: Path) -> Splits:
    training, validation = (
        open_dataset(recipe.dataset, root, split, recipe.depth_scale) for split in ("train", "val")
    )
    if recipe.learn_validation:
        training = replace(training, samples=[*training.samples, *validation.samples])
    return Splits(training, validation)


def describe_absent(training: Survey) -> str:
    return f"No usable training frame has a pixel of: {', '.join(training.absent)}."


def check_splits(
    data: Splits, keep: Callable[[int, Frame], None] = lambda *_: None
) -> tuple[Survey, DataRecord]:
    """Reads every frame, and hands the training frames to `keep`. The survey is of those."""
    found, held_out = survey(data.training, keep), survey(data.validation)
    _refuse_problems(found, held_out)
    return found, DataRecord(data.training.class_names, found.digest, held_out.digest)


def _refuse_problems(training: Survey, validation: Survey) -> None:
    problems = list(dict.fromkeys(training.problems + validation.problems))
    if (training.pixels > 0).sum() < 2:
        problems.append("The training labels must show at least two classes. 255 is unlabelled.")
    if not validation.pixels.any():
        problems.append("The validation frames have no labelled pixel.")
    if problems:
        lines = problems[:LISTED_PROBLEMS]
        if len(problems) > LISTED_PROBLEMS:
            lines.append(f"And {len(problems) - LISTED_PROBLEMS} more.")
        if training.absent:
            lines.append(describe_absent(training))
        raise SegRosError("\n  ".join(["The data set needs mending:", *lines]))

"""What to tell a user whose model has learnt from a few labels and much footage."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from seg_ros.datasets.dataset import Dataset
from seg_ros.datasets.survey import survey
from seg_ros.evaluation.scoring import score
from seg_ros.imaging.frame import UNLABELLED
from seg_ros.models.folder import open_model
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.sources.sampling import Footage
from seg_ros.training.data.splits import open_splits
from seg_ros.training.recipe import Recipe
from seg_ros.training.stages.teacher_then_student import TEACHER_FOLDER, learns_from_strokes
from seg_ros.workflows.suggest import suggest

WEAK_IOU = 50
LOWEST_COUNT = 3
WHOLLY_LABELLED = 0.9  # of the pixels
FEW_FRAMES = 20
NEXT_COUNT = 10
NEXT_FOLDER = "label_next"


def closing_words(
    recipe: Recipe, root: Path, model: Path, footage: Footage | None
) -> Iterator[str]:
    if footage and not (learns_from_strokes(recipe) or recipe.learn_validation):
        teacher = open_model(recipe.teacher.model or model / TEACHER_FOLDER)
        yield from review(model, teacher.path, *open_splits(recipe, root), footage)
    elif not recipe.learn_validation:
        yield what_the_score_covers(open_splits(recipe, root).validation)
    elif learns_from_strokes(recipe):
        yield (
            "The model has learnt from every stroke, so it has no score. Watch it on other "
            "footage, or put whole labels under val/ and set learn_validation=false."
        )


def what_the_score_covers(held_out: Dataset) -> str:
    count = len(held_out)
    share = np.mean([np.mean(held_out.labels(index) != UNLABELLED) for index in range(count)])
    frames = "1 held-out frame" if count == 1 else f"{count} held-out frames"
    text = f"The score covers the {share:.1%} of the pixels that are labelled in {frames}."
    if share < WHOLLY_LABELLED:
        text += (
            " Partial labels tend to leave out edges and small things, so the score on whole "
            "frames may be far lower, and weak classes may not show. To find out, label some "
            "frames completely and put them under val/."
        )
    if count < FEW_FRAMES:
        text += " So few frames give only a rough score."
    return text


def review(
    model: Path, teacher: Path, training: Dataset, held_out: Dataset, footage: Footage
) -> Iterator[str]:
    student = Segmenter.load(model)
    scores, taught = score(student, held_out), score(Segmenter.load(teacher), held_out)
    yield (
        f"Where the held-out frames have labels, the model scores {scores.miou:.1f} mIoU, with "
        f"{scores.pixel_accuracy:.1f}% of the pixels right. Its teacher scores {taught.miou:.1f}."
    )
    yield what_the_score_covers(held_out)
    present = set(held_out.class_names) - set(survey(held_out).absent)
    ious = sorted((iou or 0, name) for name, iou in scores.iou.items() if name in present)
    listed = max(sum(iou < WEAK_IOU for iou, _ in ious), LOWEST_COUNT)
    lowest = ", ".join(f"{name} {iou:.0f}" for iou, name in ious[:listed])
    yield f"The lowest IoUs on those pixels: {lowest}. A class may be weaker on other frames."
    if unscored := [name for name in held_out.class_names if name not in present]:
        yield f"In no held-out frame, and so not scored: {', '.join(unscored)}."
    # An earlier run's picks may have been labelled where they lie.
    folder, number = model / NEXT_FOLDER, 1
    while folder.exists():
        number += 1
        folder = model / f"{NEXT_FOLDER}_{number}"
    labelled = [*training.samples, *held_out.samples]
    if names := suggest(footage, folder, NEXT_COUNT, student, labelled, training.has_depth):
        yield f"Label these next, from the drafts in {folder}: {', '.join(names)}."

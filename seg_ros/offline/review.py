"""What to tell a user whose model has learnt from a few labels and much footage."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from seg_ros.evaluation.scoring import score
from seg_ros.offline.suggesting import suggest
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.sources.dataset import Dataset
from seg_ros.sources.sampling import Footage
from seg_ros.sources.survey import survey

WEAK_IOU = 50
NEXT_COUNT = 10
NEXT_FOLDER = "label_next"


def review(
    model: Path, teacher: Path, training: Dataset, held_out: Dataset, footage: Footage
) -> Iterator[str]:
    student = Segmenter.load(model)
    scores, taught = score(student, held_out), score(Segmenter.load(teacher), held_out)
    yield (
        f"On the held-out frames ({scores.frames}), the model scores {scores.miou:.1f} mIoU, with "
        f"{scores.pixel_accuracy:.1f}% of the pixels right. Its teacher scores {taught.miou:.1f}."
    )
    present = set(held_out.class_names) - set(survey(held_out).absent)
    ious = sorted((iou or 0, name) for name, iou in scores.iou.items() if name in present)
    weak = [f"{name} {iou:.0f}" for iou, name in ious if iou < WEAK_IOU]
    yield f"Weak classes, under {WEAK_IOU} IoU: {', '.join(weak) or 'none'}."
    if unscored := [name for name in held_out.class_names if name not in present]:
        yield f"In no held-out frame, and so not scored: {', '.join(unscored)}."
    # An earlier run's picks may have been labelled where they lie.
    folders = (model / f"{NEXT_FOLDER}{f'_{n}' * (n > 1)}" for n in itertools.count(1))
    folder = next(each for each in folders if not each.exists())
    labelled = (sample.rgb() for each in (training, held_out) for sample in each.samples)
    if names := suggest(footage, folder, NEXT_COUNT, student, labelled, training.has_depth):
        yield f"Label these next, from the drafts in {folder}: {', '.join(names)}."

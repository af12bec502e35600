"""The labelling page's own classifier as the teacher, which takes no training."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from seg_ros.datasets.dataset import Dataset
from seg_ros.errors import BadFrame, SegRosError
from seg_ros.imaging.blindness import why_blind
from seg_ros.imaging.frame import UNLABELLED, Frame, Size
from seg_ros.labelling.feature_store import FeatureStore
from seg_ros.labelling.patch_classifier import Evidence, PatchClassifier
from seg_ros.sources.sampling import Footage
from seg_ros.sources.timeline import Cursor, Timeline
from seg_ros.support.console import console, progress_bar
from seg_ros.training.recipe import Recipe
from seg_ros.training.teaching.unlabelled import UnlabelledFrames, no_larger_than, no_usable_frame

PATCH_CLASSIFIER = "patch_classifier"  # as a recipe's `teacher.recipe`


def painted_only(dataset: Dataset) -> Dataset:
    """A frame that cannot be read stays, for the survey to report."""

    def is_blank(index: int) -> bool:
        try:
            return bool((dataset.labels(index) == UNLABELLED).all())
        except SegRosError:
            return False

    kept = [sample for index, sample in enumerate(dataset.samples) if not is_blank(index)]
    return replace(dataset, samples=kept)


class StrokeTeacher:
    """It gives every pixel a class, so that crops of a wall alone can be found among its masks."""

    def __init__(self, painted: Dataset, recipe: Recipe, with_depth: bool) -> None:
        self._painted, self._recipe, self._with_depth = painted, recipe, with_depth
        self._features = FeatureStore()

    def write(self, frames: UnlabelledFrames, footage: Footage | None) -> None:
        """First the painted frames with their masks completed, and then the footage's."""
        classifier = self._fit()
        for number, frame in enumerate(self._painted):
            frames.add(number, self._completed(frame, classifier))
        if footage:
            self._write_footage(frames, footage, classifier)

    def _fit(self) -> PatchClassifier:
        with progress_bar("reading strokes", len(self._painted)) as advance:

            def evidence(frame: Frame) -> Evidence:
                assert frame.true_labels is not None
                advance("")
                return Evidence.of(self._features(frame.rgb), frame.true_labels)

            return PatchClassifier(map(evidence, self._painted))

    def _write_footage(
        self, frames: UnlabelledFrames, footage: Footage, classifier: PatchClassifier
    ) -> None:
        kept = 0
        for kept, frame in enumerate(self._usable_frames(footage), start=1):
            frames.add(len(self._painted) + kept, self._completed(frame, classifier))
        if not kept:
            raise no_usable_frame(footage, self._with_depth)
        console.print(f"Labelled {kept} frames of {footage.path} from the strokes.")

    def _usable_frames(self, footage: Footage) -> Iterator[Frame]:
        """Those that the labelling page has described while a person painted."""
        with closing(Timeline(footage)) as timeline:
            positions = sorted(timeline.spread(self._recipe.unlabelled.frames))
            cursor = Cursor(timeline, self._with_depth)
            with progress_bar("labelling", len(positions)) as advance:
                for position in positions:
                    with suppress(BadFrame):
                        frame = cursor.frame(position)
                        lacks_depth = self._with_depth and frame.depth is None
                        if not lacks_depth and not why_blind(frame.rgb):
                            yield frame
                    advance("")

    def _completed(self, frame: Frame, classifier: PatchClassifier) -> Frame:
        small = no_larger_than(frame, Size(*self._recipe.input_size))
        labels = classifier.labels(self._features(frame.rgb), small.rgb)
        if small.true_labels is not None:
            labels = np.where(small.true_labels == UNLABELLED, labels, small.true_labels)
        return Frame(small.rgb, frame.name, labels, small.depth if self._with_depth else None)

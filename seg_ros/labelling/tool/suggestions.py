"""The frames that are worth labelling, chosen bit by bit while the footage is looked through."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from seg_ros.errors import BadFrame
from seg_ros.imaging.blindness import why_blind
from seg_ros.imaging.sharpness import sharpness
from seg_ros.labelling.feature_store import Features, FeatureStore
from seg_ros.labelling.patch_classifier import PatchClassifier
from seg_ros.labelling.picking import Candidate, pick
from seg_ros.sources.timeline import Timeline

PICKS = 20
SPARE = 3  # unpainted frames that are kept on offer after those
PROBES = 600


class Seen(NamedTuple):
    """A frame that has been looked at."""

    position: int
    patches: Features
    sharpness: float


class Suggestions:
    """It looks at the very frames that training samples, which then finds their features ready."""

    def __init__(self, timeline: Timeline, features: FeatureStore, count: int) -> None:
        self._timeline, self._features = timeline, features
        self.waiting = deque(timeline.spread(count))
        self.total = len(self.waiting)
        self._seen: list[Seen] = []

    def look_at_next(self) -> None:
        try:
            rgb = self._timeline.frame(self.waiting[0]).rgb
        except BadFrame:
            pass
        else:
            if not why_blind(rgb):
                patches = _some_patches(self._features(rgb))
                self._seen.append(Seen(self.waiting[0], patches, sharpness(rgb)))
        self.waiting.popleft()

    def missing(self, painted: int, unpainted: int) -> int:
        """How many more to offer now. The first come quickly, and the later ones from more."""
        if not self._seen:
            return 0
        due = round(PICKS * math.sqrt(len(self._seen) / self.total))
        if self.waiting:
            due = min(due, len(self._seen) // 2 + 1)
        return max(due - painted - unpainted, min(SPARE, due) - unpainted, 0)

    def choose(
        self, count: int, known: Iterable[Features], classifier: PatchClassifier | None
    ) -> list[int]:
        """Positions, by the rule of `suggest`: unlike the `known` frames, and much in doubt."""
        candidates = [
            Candidate(
                each.patches,
                classifier.doubt(each.patches) if classifier else np.ones(len(each.patches)),
                each.sharpness,
            )
            for each in self._seen
        ]
        picks = pick(candidates, [*map(_some_patches, known)], count, PROBES)
        return [self._seen[index].position for index in picks]


def _some_patches(features: Features) -> Features:
    return np.concatenate(features[::2, ::2])

"""The frames in hand, their strokes, and the classifier that follows those."""

import hashlib
import threading
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, count

import numpy as np

from seg_ros.errors import BadFrame, SegRosError
from seg_ros.imaging.blindness import why_blind
from seg_ros.imaging.frame import UNLABELLED, Depth, Pixels, Size
from seg_ros.imaging.image_files import read_rgb
from seg_ros.labelling.feature_store import Features
from seg_ros.labelling.patch_classifier import Evidence, PatchClassifier
from seg_ros.labelling.saving.class_table import ClassTable
from seg_ros.labelling.saving.label_folder import LabelFolder, Snapshot
from seg_ros.labelling.tool.pictures import THUMBNAIL, fitted
from seg_ros.labelling.tool.shapes import Shape
from seg_ros.sources.media import evenly_spaced
from seg_ros.sources.timeline import Timeline

MOST_DESCRIBED = 200  # of the frames that a data set has at the start
DECODED_FRAMES = 6
RECENT_FRAMES = 8  # other tabs may still show them


@dataclass(eq=False)
class HeldFrame:
    """A frame of the data set, or one of the footage that joins it with its first stroke."""

    number: int  # by which the page knows it
    name: str
    position: int | None = None  # in the footage
    listed: bool = True  # one that was only scrubbed to is not
    wants_features: bool = True
    painted: bool = False
    visited: bool = False
    revision: int = 0  # of its strokes
    problem: str = ""
    features: Features | None = None
    evidence: Evidence | None = None
    thumbnail: Pixels | None = None


class Session:
    """All tabs share it. Threads hold `lock` while they use it or its folder."""

    def __init__(self, folder: LabelFolder, timeline: Timeline) -> None:
        self.folder, self.timeline = folder, timeline
        self.lock = threading.RLock()
        self.changed = threading.Event()  # there may be new work for the background
        self.rgb = lru_cache(DECODED_FRAMES)(self._read)
        self.frames = [
            HeldFrame(number, name, wants_features=False, painted=name in folder.masks)
            for number, name in enumerate(folder.images)
        ]
        for number in evenly_spaced(len(self.frames), min(len(self.frames), MOST_DESCRIBED)):
            self.frames[number].wants_features = True
        self.recent: deque[HeldFrame] = deque(maxlen=RECENT_FRAMES)
        self.fit_revision = 0
        self._classifier: PatchClassifier | None = None
        self._by_content: dict[bytes, HeldFrame] = {}

    def start_with_one_of(self, positions: Iterable[int]) -> bool:
        """Whether there is a frame to show."""
        for position in positions if not self.frames else ():
            with suppress(BadFrame):
                if not why_blind(self.timeline.frame(position).rgb):
                    self.hold(position, listed=True)
                    break
        return bool(self.frames)

    def frame(self, number: int) -> HeldFrame:
        if not 0 <= number < len(self.frames):
            raise SegRosError(f"There is no frame {number} in hand.")
        return self.frames[number]

    def hold(self, position: int, listed: bool) -> HeldFrame:
        """The footage's frame. If the data set has it already, that one."""
        found = self.timeline.frame(position)
        digest = hashlib.sha256(np.ascontiguousarray(found.rgb).data).digest()
        with self.lock:
            if digest not in self._by_content:
                self._by_content[digest] = self._match_or_add(found.name, found.rgb)
            frame = self._by_content[digest]
            if frame.position is None:
                frame.position = position
            if listed:
                frame.listed = frame.wants_features = True
        self.changed.set()
        return frame

    def open(self, frame: HeldFrame) -> Size:
        """Its features come before those of the others."""
        size = Size.of(self.rgb(frame))
        with self.lock:
            self.folder.strokes(frame.name, size)  # a mask that cannot be read takes no strokes
            self.recent.append(frame)
            for other in self.frames:
                if not other.listed and other not in self.recent:
                    other.wants_features, other.features, other.thumbnail = False, None, None
            frame.visited = frame.wants_features = True
            frame.problem = ""
        self.changed.set()
        return size

    def describe(self, frame: HeldFrame, features: Features) -> None:
        rgb = self.rgb(frame)
        with self.lock:
            labels = self.folder.strokes(frame.name, Size.of(rgb))
            frame.features, frame.thumbnail = features, fitted(rgb, THUMBNAIL)
            self._learn(frame, labels)

    def paint(self, frame: HeldFrame, shape: Shape) -> None:
        rgb = self.rgb(frame)
        with self.lock:
            name = shape.class_name
            value = UNLABELLED if name is None else self.folder.table.number_of(name)
            before = self.folder.strokes(frame.name, Size.of(rgb))
            labels = shape.drawn_on(before, value)
            if not np.array_equal(labels, before):
                self.folder.save_strokes(frame.name, labels, rgb, partial(self._depth, frame))
                frame.listed = frame.wants_features = True
                frame.revision += 1
                self._learn(frame, labels)

    def change_classes(
        self, change: Callable[[ClassTable], ClassTable], removed: str | None = None
    ) -> None:
        with self.lock:
            old = self.folder.table
            number = None if removed is None else old.number_of(removed)
            self.folder.change_classes(change(old), number)
            self._follow_classes(old)

    def step_through_history(self, step: Callable[[], Snapshot | None]) -> HeldFrame | None:
        """`step` undoes or redoes. Returns the frame that it changed, if it was one."""
        with self.lock:
            old, restored = self.folder.table, step()
            if restored is None or restored.frame is None:
                self._follow_classes(old)
                return None
            frame = next(each for each in self.frames if each.name == restored.frame)
            self._read_strokes_again(frame)
            return frame

    @property
    def classifier(self) -> PatchClassifier | None:
        with self.lock:
            evidence = [frame.evidence for frame in self.frames if frame.evidence]
            if evidence and self._classifier is None:
                self._classifier = PatchClassifier(evidence)
            return self._classifier

    def least_sure(self, current: HeldFrame) -> HeldFrame | None:
        """Among the unpainted frames if there are any, and first those that were never shown."""
        classifier = self.classifier

        def claim(frame: HeldFrame) -> tuple[bool, bool, float]:
            doubt, features = 0.0, frame.features
            if classifier and features is not None:
                doubt = float(classifier.doubt(features[::2, ::2]).mean())
            return not frame.painted, not frame.visited, doubt

        others = [f for f in self.frames if f.listed and not f.problem and f is not current]
        return max(others, key=claim, default=None)

    def _follow_classes(self, old: ClassTable) -> None:
        new = self.folder.table
        if [each.colour for each in old.classes] != [each.colour for each in new.classes]:
            for frame in self.frames:
                frame.revision += 1
            self._forget_fit()
        if len(new.names) != len(old.names):
            for frame in self.frames:
                if frame.features is not None and frame.name in self.folder.masks:
                    self._read_strokes_again(frame)

    def _read_strokes_again(self, frame: HeldFrame) -> None:
        frame.revision += 1
        self._learn(frame, self.folder.table.decode(self.folder.masks[frame.name]))

    def _learn(self, frame: HeldFrame, labels: Pixels) -> None:
        had_evidence, frame.evidence = frame.evidence is not None, None
        frame.painted = bool((labels != UNLABELLED).any())
        if frame.painted and frame.features is not None:
            evidence = Evidence.of(frame.features, labels)
            frame.evidence = evidence if evidence.by_class else None
        if had_evidence or frame.evidence:
            self._forget_fit()
        self.changed.set()

    def _forget_fit(self) -> None:
        self._classifier = None
        self.fit_revision += 1

    def _match_or_add(self, name: str, rgb: Pixels) -> HeldFrame:
        """Other footage may have given the data set another frame of this name."""
        name = unicodedata.normalize("NFC", name)
        held = {frame.name: frame for frame in self.frames}
        for unique in chain([name], (f"{name}_{number}" for number in count(2))):
            if unique not in held and unique not in self.folder.masks:
                break
            with suppress(BadFrame):
                if unique in held and np.array_equal(self.rgb(held[unique]), rgb):
                    return held[unique]
        self.frames.append(HeldFrame(len(self.frames), unique, listed=False, wants_features=False))
        return self.frames[-1]

    def _read(self, frame: HeldFrame) -> Pixels:
        if frame.name in self.folder.images or frame.position is None:
            return read_rgb(self.folder.images[frame.name])
        return self.timeline.frame(frame.position).rgb

    def _depth(self, frame: HeldFrame) -> Depth | None:
        """A bag that is read with depth may skip to a later frame, which has some."""
        with suppress(SegRosError):
            if frame.position is not None:
                found = self.timeline.frame(frame.position, depth=True)
                return found.depth if np.array_equal(found.rgb, self.rgb(frame)) else None
        return None

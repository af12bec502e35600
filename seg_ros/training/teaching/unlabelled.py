"""A sample of unlabelled frames on disk, and the masks that a teacher makes for them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from seg_ros.datasets.dataset import Dataset, Sample
from seg_ros.errors import SegRosError
from seg_ros.geometry.depth import read_depth, to_millimetres
from seg_ros.imaging.blindness import why_blind
from seg_ros.imaging.frame import UNLABELLED, Depth, Frame, Size
from seg_ros.imaging.image_files import images_by_stem, read_rgb, write_image
from seg_ros.imaging.resize import network_size, resized
from seg_ros.models.folder import WEIGHTS_FILE, ModelFolder
from seg_ros.runtime.backends.cpu_features import fast_precisions
from seg_ros.runtime.backends.pytorch import TorchBackend
from seg_ros.runtime.segmentation import least_confidence
from seg_ros.runtime.segmenter import Segmenter, suitable_size
from seg_ros.sources.sampling import Footage
from seg_ros.support.console import console, progress_bar
from seg_ros.support.parallel import ordered_map
from seg_ros.training.teaching.label_cache import LabelCache

COMPILED_SIZES = 3


@dataclass(frozen=True)
class UnlabelledFrames:
    """A folder of frames that are sampled from footage, and then labelled by a teacher."""

    folder: Path

    def sample(self, footage: Footage, count: int, largest: Size, with_depth: bool) -> None:
        kept = 0
        with progress_bar("sampling", count) as advance:
            for frame in footage.sample(count, with_depth):
                advance("")
                if not why_blind(frame.rgb) and (frame.depth is not None or not with_depth):
                    self.add(kept, no_larger_than(frame, largest))
                    kept += 1
        if not kept:
            raise no_usable_frame(footage, with_depth)
        console.print(f"Took {kept} unlabelled frames from {footage.path}.")

    def label(self, teacher: ModelFolder, class_names: list[str], min_confidence: float) -> None:
        """Frames that have a mask already keep it. Doubtful pixels stay unlabelled."""
        waiting = [name for name in self._names() if not self._mask(name).exists()]
        if not waiting:
            return
        console.print(f"The teacher is labelling {len(waiting)} frames.")
        sizes = {
            name: suitable_size(Size.of(read_rgb(self._image(name))), teacher.card)
            for name in waiting
        }
        waiting.sort(key=sizes.__getitem__)  # so that no size is compiled twice
        segmenter = _labeller(teacher, len(set(sizes.values())))
        remembered = LabelCache(segmenter)
        ids = np.full(256, UNLABELLED, np.uint8)
        ids[: len(class_names)] = [class_names.index(name) for name in teacher.card.class_names]

        def label_one(name: str) -> None:
            depth = self._depth_reader(name)
            frame = Frame(read_rgb(self._image(name)), depth=depth() if depth else None)
            labels, confidence = remembered.labels_and_confidence(frame)
            labels[confidence < least_confidence(min_confidence)] = UNLABELLED
            write_image(self._mask(name), cv2.LUT(labels, ids))

        with progress_bar("labelling", len(waiting)) as advance:
            for _ in ordered_map(label_one, waiting, segmenter.threads_to_keep_busy):
                advance("")
        segmenter.close()
        remembered.trim()

    def add(self, number: int, frame: Frame) -> None:
        name = f"{number:05d}"
        write_image(self._image(name), frame.rgb)
        if frame.depth is not None:
            write_image(self.folder / "depth" / f"{name}.png", to_millimetres(frame.depth))
        if frame.true_labels is not None:
            write_image(self._mask(name), frame.true_labels)

    def samples(self) -> list[Sample]:
        return [
            Sample.of_files(self._image(name), self._mask(name), self._depth_reader(name))
            for name in self._names()
        ]

    def _names(self) -> list[str]:
        return list(images_by_stem(self.folder / "images"))

    def _image(self, name: str) -> Path:
        return self.folder / "images" / f"{name}.jpg"

    def _mask(self, name: str) -> Path:
        return self.folder / "model_labelled" / f"{name}.png"

    def _depth_reader(self, name: str) -> Callable[[], Depth] | None:
        path = self.folder / "depth" / f"{name}.png"
        return partial(read_depth, path) if path.exists() else None


def _labeller(teacher: ModelFolder, sizes: int) -> Segmenter:
    """Compiling takes seconds for each size, and photos come in dozens. torch compiles nothing."""
    if sizes <= COMPILED_SIZES or not (teacher.path / WEIGHTS_FILE).is_file():
        return Segmenter.load(teacher.path, throughput=True)
    in_bf16 = "bf16" in fast_precisions() and teacher.card.keeps_accuracy("bf16")
    return Segmenter(teacher, TorchBackend(teacher, "bf16" if in_bf16 else "fp32"))


def joined(labelled: Dataset, taught: Sequence[Sample], labelled_share: float) -> Dataset:
    """The labelled frames are repeated until they are about that share of the whole."""
    own = [
        replace(sample, labels=partial(labelled.labels, index))
        for index, sample in enumerate(labelled.samples)
    ]
    repeats = max(round(labelled_share / (1 - labelled_share) * len(taught) / len(own)), 1)
    return Dataset(labelled.classes, [*own * repeats, *taught], UNLABELLED)


def no_larger_than(frame: Frame, largest: Size) -> Frame:
    size = Size.of(frame.rgb)
    return resized(frame, min(size, network_size(size, largest, 1), key=math.prod))


def no_usable_frame(footage: Footage, with_depth: bool) -> SegRosError:
    needs = "readable, not blank"
    if with_depth:
        needs += ", and have depth"
    return SegRosError(f"{footage.path} has no usable frame. Frames must be {needs}.")

"""One split of a labelled data set, read from disk a frame at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import UNLABELLED, Frame, Pixels, Size
from seg_ros.imaging.image_files import images_by_stem, read_image, read_rgb
from seg_ros.models.card import LabelClass


@dataclass(frozen=True)
class Dataset:
    classes: Sequence[LabelClass]
    pairs: Sequence[tuple[Path, Path]]
    void: int  # the value in the label files that marks an unlabelled pixel

    @property
    def class_names(self) -> list[str]:
        return [label_class.name for label_class in self.classes]

    def check(self) -> None:
        """Read every file, so that a bad one stops a run now and not an hour into it."""
        for index in range(len(self)):
            self.frame(index)

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[Frame]:
        return (self.frame(index) for index in range(len(self)))

    def frame(self, index: int) -> Frame:
        image_path, label_path = self.pairs[index]
        rgb, labels = read_rgb(image_path), self.labels(index)
        if Size.of(rgb) != Size.of(labels):
            raise SegRosError(
                f"{image_path} is {Size.of(rgb)}, but {label_path} is {Size.of(labels)}."
            )
        return Frame(rgb, image_path.stem, labels)

    def labels(self, index: int) -> Pixels:
        path = self.pairs[index][1]
        labels = read_image(path, cv2.IMREAD_UNCHANGED)
        if labels.ndim == 3 and (labels[..., :3] == labels[..., :1]).all():
            labels = labels[..., 0].copy()  # ids that an editor saved as grey RGB
        if labels.ndim != 2 or labels.dtype != np.uint8:
            raise SegRosError(f"{path} must hold 8-bit class ids, not colours or 16-bit values.")
        labels[labels == self.void] = UNLABELLED
        unknown = labels[(labels >= len(self.classes)) & (labels != UNLABELLED)]
        if unknown.size:
            raise SegRosError(
                f"{path} holds the value {unknown[0]}, but class ids go from 0 to "
                f"{len(self.classes) - 1}, with {self.void} for void."
            )
        return labels


def pair_by_stem(image_folder: Path, label_folder: Path) -> list[tuple[Path, Path]]:
    images, labels = images_by_stem(image_folder), images_by_stem(label_folder)
    unpaired = [str((images | labels)[stem]) for stem in sorted(images.keys() ^ labels.keys())]
    if unpaired:
        raise SegRosError(
            f"{len(unpaired)} files in {image_folder} and {label_folder} have no partner "
            f"of the same name, such as {', '.join(unpaired[:3])}."
        )
    return [(path, labels[stem]) for stem, path in images.items()]

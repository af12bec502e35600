"""A user's mask files as class ids: index, palette or colour images."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from seg_ros.errors import SegRosError
from seg_ros.imaging.counting import count_values
from seg_ros.imaging.frame import UNLABELLED, Pixels, Size, check_frame_size
from seg_ros.models.card import LabelClass
from seg_ros.models.class_list import NOT_CLASSES, Colour, read_class_list, with_colours
from seg_ros.models.folder import open_model

CLASS_FILES = ("classes.txt", "labelmap.txt")
BACKGROUND = "background"


def open_mask(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            check_frame_size(Size(*image.size))
            image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise SegRosError(f"Cannot read {path}: {error}") from None
    if image.format == "JPEG":
        raise SegRosError(f"{path} is a JPEG, which blurs classes together. Save masks as PNG.")
    return image


def find_class_list(*folders: Path) -> Path | None:
    return next((f / name for f in folders for name in CLASS_FILES if (f / name).is_file()), None)


class Legend:
    """What the values in a folder of masks mean."""

    def __init__(
        self, origin: str, listed: dict[str, Colour | None], indices: Sequence[int] = ()
    ) -> None:
        """`indices` are the classes' values in a mask, if they do not just count from 0."""
        self.origin = origin
        real = {name: colour for name, colour in listed.items() if name.lower() not in NOT_CLASSES}
        self.classes: list[LabelClass] = with_colours(real)
        ids = {name: number for number, name in enumerate(real)}
        self.id_of_name = {name: ids.get(name, UNLABELLED) for name in listed}
        self.unpainted = next((i for n, i in ids.items() if n.lower() == BACKGROUND), UNLABELLED)
        numbered = zip(indices or range(len(listed)), self.id_of_name.values(), strict=True)
        self._id_of_index = dict(numbered) | {UNLABELLED: UNLABELLED}
        self._id_of_colour: dict[int, int] = {}
        for name, colour in listed.items():
            code = None if colour is None else int.from_bytes(bytes(colour), "little")
            if code in self._id_of_colour:
                raise SegRosError(f"{origin} gives {name} the colour of another class, {colour}.")
            if code is not None:
                self._id_of_colour[code] = self.id_of_name[name]

    @classmethod
    def of_file(cls, path: Path) -> "Legend":
        return cls(str(path), read_class_list(path))

    def read(self, path: Path) -> Pixels:
        image = open_mask(path)
        if image.mode.startswith(("I", "F")) or (
            image.mode == "L" and np.asarray(image).max() < len(self.id_of_name)
        ):
            return self.by_index(np.asarray(image), path)
        rgba = np.asarray(image.convert("RGBA"))
        painted = rgba[..., 3] > 0
        codes = rgba.view("<u4")[..., 0][painted] & 0xFFFFFF
        present = np.unique(codes)
        unknown = [code for code in present.tolist() if code not in self._id_of_colour]
        labels = np.full(painted.shape, self.unpainted, np.uint8)
        if not unknown:
            labels[painted] = _look_up(codes, present, self._id_of_colour)
        elif (present == (present & 0xFF) * 0x010101).all() and self._are_ids(
            present & 0xFF, image
        ):
            labels[painted] = self.by_index(codes & 0xFF, path)
        elif image.mode == "P" and not self._id_of_colour:
            labels[painted] = self.by_index(np.asarray(image)[painted], path)
        else:
            shown = [",".join(map(str, code.to_bytes(3, "little"))) for code in unknown[:3]]
            raise SegRosError(
                f"{path} has {len(unknown)} colours that {self.origin} does not list, "
                f"such as {' and '.join(shown)}."
            )
        return labels

    def _are_ids(self, greys: NDArray[np.uint32], image: Image.Image) -> bool:
        """An editor may save ids as grey RGB or as a palette of greys. Other greys are colours."""
        return image.mode in ("L", "LA") or set(greys.tolist()) <= self._id_of_index.keys()

    def by_index(self, values: Pixels, path: Path | str) -> Pixels:
        is_bytes = values.dtype == np.uint8
        present = np.flatnonzero(count_values(values)) if is_bytes else np.unique(values)
        if unknown := [each for each in present.tolist() if each not in self._id_of_index]:
            raise SegRosError(
                f"{path} holds the value {unknown[0]}, but {self.origin} gives ids from 0 to "
                f"{len(self.id_of_name) - 1}, and 255 is unlabelled."
            )
        if is_bytes:
            table = np.array([self._id_of_index.get(value, 0) for value in range(256)], np.uint8)
            return cv2.LUT(values, table).reshape(values.shape)
        return _look_up(values, present, self._id_of_index)


def open_legend(class_list_or_model: str) -> Legend:
    if (path := Path(class_list_or_model).expanduser()).is_file():
        return Legend.of_file(path)
    model = open_model(class_list_or_model)
    return Legend(model.name, {each.name: each.colour for each in model.card.classes})


def _look_up(values: Pixels, present: Pixels, ids: dict[int, int]) -> Pixels:
    table = np.array([ids[value] for value in present.tolist()], np.uint8)
    return table[np.searchsorted(present, values)]

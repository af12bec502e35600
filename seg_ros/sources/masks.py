"""A user's mask files as class ids: index, palette or colour images."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import UNLABELLED, Pixels, Size, check_frame_size
from seg_ros.models.card import LabelClass
from seg_ros.models.class_list import read_class_list, with_colours

CLASS_FILES = ("classes.txt", "labelmap.txt")
NOT_CLASSES = ("void", "ignore", "unlabelled", "unlabeled")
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

    def __init__(self, path: Path) -> None:
        self.path, listed = path, read_class_list(path)
        real = {name: colour for name, colour in listed.items() if name.lower() not in NOT_CLASSES}
        self.classes: list[LabelClass] = with_colours(real)
        ids = {name: number for number, name in enumerate(real)}
        self.id_of_name = {name: ids.get(name, UNLABELLED) for name in listed}
        self.unpainted = next((i for n, i in ids.items() if n.lower() == BACKGROUND), UNLABELLED)
        self._id_of_index = dict(enumerate(self.id_of_name.values())) | {UNLABELLED: UNLABELLED}
        self._id_of_colour: dict[int, int] = {}
        for name, colour in listed.items():
            code = None if colour is None else int.from_bytes(bytes(colour), "little")
            if code in self._id_of_colour:
                raise SegRosError(f"{path} gives {name} the colour of another class, {colour}.")
            if code is not None:
                self._id_of_colour[code] = self.id_of_name[name]

    def read(self, path: Path) -> Pixels:
        image = open_mask(path)
        if image.mode.startswith(("I", "F")) or (
            image.mode == "L" and np.asarray(image).max() < len(self.id_of_name)
        ):
            return self._by_index(np.asarray(image), path)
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
            labels[painted] = self._by_index(codes & 0xFF, path)
        elif image.mode == "P" and not self._id_of_colour:
            labels[painted] = self._by_index(np.asarray(image)[painted], path)
        else:
            shown = [",".join(map(str, code.to_bytes(3, "little"))) for code in unknown[:3]]
            raise SegRosError(
                f"{path} has {len(unknown)} colours that {self.path} does not list, "
                f"such as {' and '.join(shown)}."
            )
        return labels

    def _are_ids(self, greys: NDArray[np.uint32], image: Image.Image) -> bool:
        """An editor may save ids as grey RGB or as a palette of greys. Other greys are colours."""
        return image.mode in ("L", "LA") or set(greys.tolist()) <= self._id_of_index.keys()

    def _by_index(self, values: Pixels, path: Path) -> Pixels:
        present = np.unique(values)
        if unknown := [each for each in present.tolist() if each not in self._id_of_index]:
            raise SegRosError(
                f"{path} holds the value {unknown[0]}, but {self.path} gives ids from 0 to "
                f"{len(self.id_of_name) - 1}, and 255 is unlabelled."
            )
        return _look_up(values, present, self._id_of_index)


def _look_up(values: Pixels, present: Pixels, ids: dict[int, int]) -> Pixels:
    table = np.array([ids[value] for value in present.tolist()], np.uint8)
    return table[np.searchsorted(present, values)]

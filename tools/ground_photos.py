"""Photos and panoramas, with the ground that the YAML files beside this one outline."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import msgspec
import numpy as np

from seg_ros.geometry.lens import Lens
from seg_ros.imaging.frame import UNLABELLED, Frame, Pixels, Size
from seg_ros.imaging.image_files import read_rgb
from seg_ros.support.typed_yaml import convert, read_mapping

HOMES, HAZARDS = (Path(__file__).with_name(f"ground_{x}.yaml") for x in ("photos", "hazards"))
PHOTO_GRID, PANORAMA_GRID = Size(300, 300), Size(1500, 750)
DRAWN_LINE = (40, 172, 255)  # the colour of a frame that was drawn on each panorama
VIEW = Size(512, 384)
VIEWS = 12


class Photo(msgspec.Struct):
    file: str
    download: str = ""
    credit: str = ""
    panorama: bool = False
    held_out: bool = False
    lawn: list[tuple[int, int, int, int]] = []
    ground: list[str] = []
    other: list[str] = []
    unknown: list[str] = []


class Outlines(msgspec.Struct):
    photos: list[Photo]


def mask_of(photo: Photo, size: Size) -> Pixels:
    grid, doubt = (PANORAMA_GRID, 3) if photo.panorama else (PHOTO_GRID, 7)
    mask = np.ones(size[::-1], np.uint8)
    for outlines, label in ((photo.ground, 0), (photo.other, 1), (photo.unknown, UNLABELLED)):
        for outline in outlines:
            points = np.array([point.split(",") for point in outline.split()], float)
            cv2.fillPoly(mask, [np.round(points * size / grid).astype(np.int32)], (label,))
    # The outlines are rough, so the pixels along them stay unlabelled.
    mask[cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((doubt, doubt))) > 0] = UNLABELLED
    return mask


def views_of(rgb: Pixels, mask: Pixels) -> Iterator[tuple[Pixels, Pixels]]:
    """All around a panorama, looking a little and then further down."""
    near_line = (np.abs(rgb.astype(int) - DRAWN_LINE).sum(2) < 60).astype(np.uint8)
    line = cv2.dilate(near_line, np.ones((7, 7), np.uint8))
    rgb, mask = cv2.inpaint(rgb, line, 3, cv2.INPAINT_TELEA), mask | line * UNLABELLED
    for number in range(VIEWS):
        pitch, focal = (0.56, 335) if number % 2 else (0.21, 280)
        lens = Lens(VIEW, focal, focal, VIEW.width / 2, VIEW.height / 2)
        x, y, z = np.tensordot(cv2.Rodrigues(np.array([-pitch, 0, 0]))[0], lens.rays(), 1)
        across = (np.arctan2(x, z) / (2 * np.pi) + number / VIEWS) % 1 * rgb.shape[1]
        down = (np.arctan2(y, np.hypot(x, z)) / np.pi + 0.5) * rgb.shape[0]
        places = np.dstack([across, down]).astype(np.float32)
        yield (
            cv2.remap(rgb, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP),
            cv2.remap(mask, places, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP),
        )


def photos_in(outlines: Path) -> list[Photo]:
    return convert(read_mapping(outlines), Outlines, str(outlines)).photos


def grasses(folder: Path) -> Iterator[Pixels]:
    for photo in photos_in(HAZARDS):
        if not photo.lawn:
            continue
        rgb = read_rgb(folder / photo.file)
        for box in photo.lawn:
            left, top, right, bottom = (np.reshape(box, (2, 2)) * Size.of(rgb) // PHOTO_GRID).flat
            yield rgb[top:bottom, left:right]


def photo_frames(outlines: Path, folder: Path) -> Iterator[tuple[Photo, Frame]]:
    """`folder` holds the downloaded files."""
    for photo in photos_in(outlines):
        rgb, stem = read_rgb(folder / photo.file), Path(photo.file).stem
        mask = mask_of(photo, Size.of(rgb))
        views = views_of(rgb, mask) if photo.panorama else [(rgb, mask)]
        for number, (view, labels) in enumerate(views):
            yield photo, Frame(view, f"photo_{stem}_{number}", labels)

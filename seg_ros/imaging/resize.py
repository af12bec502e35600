"""The size at which a network sees a frame, and how the frame gets there."""

import math
import re

import cv2

from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import Pixels, Size

INPUT_SIDES = range(16, 4097)


def parse_size(text: str) -> Size:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*", text)
    if not match or not all(int(side) in INPUT_SIDES for side in match.groups()):
        raise SegRosError(
            f"'{text}' is not a valid input size. Write WIDTHxHEIGHT, such as 1024x512, "
            f"with each side from {INPUT_SIDES[0]} to {INPUT_SIDES[-1]}."
        )
    return Size(int(match[1]), int(match[2]))


def round_size(width: float, height: float, multiple: int) -> Size:
    return Size(*(max(round(side / multiple), 2) * multiple for side in (width, height)))


def network_size(frame: Size, trained: Size, multiple: int) -> Size:
    """The frame's aspect ratio at the pixel count that the model was trained on."""
    scale = math.sqrt(trained.width * trained.height / (frame.width * frame.height))
    width, height = (min(side * scale, INPUT_SIDES[-1]) for side in frame)
    return round_size(width, height, multiple)


def resize_frame(rgb: Pixels, size: Size) -> Pixels:
    """A whole-number box average, then bilinear: nearly as smooth as an area filter, but fast."""
    width, height = Size.of(rgb)
    box_width, box_height = max(width // size.width, 1), max(height // size.height, 1)
    if (box_width, box_height) != (1, 1):
        # Repeating the edge completes the last box without shifting the picture.
        right, bottom = -width % box_width, -height % box_height
        if right or bottom:
            rgb = cv2.copyMakeBorder(rgb, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
        boxes = (rgb.shape[1] // box_width, rgb.shape[0] // box_height)
        rgb = cv2.resize(rgb, boxes, interpolation=cv2.INTER_AREA)
        if right or bottom:
            scale_x, scale_y = size.width * box_width / width, size.height * box_height / height
            rgb = cv2.resize(rgb, None, fx=scale_x, fy=scale_y)
            return rgb[: size.height, : size.width].copy()
    return rgb if Size.of(rgb) == size else cv2.resize(rgb, size)

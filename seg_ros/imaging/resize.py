"""The size at which a network sees a frame, and how the frame gets there."""

import math
import re
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import MAX_SIDE, Frame, Pixels, Size, check_frame_size

INPUT_SIDES = range(16, 4097)
LARGEST_16_BIT_BOX = 257  # pixels, whose sum still fits


def parse_camera_size(text: str) -> Size:
    size = parse_size(text, range(1, MAX_SIDE + 1))
    check_frame_size(size)
    return size


def parse_size(text: str, sides: range = INPUT_SIDES) -> Size:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*", text)
    if not match or not all(int(side) in sides for side in match.groups()):
        raise SegRosError(
            f"'{text}' is not a valid input size. Write WIDTHxHEIGHT, such as 1024x512, "
            f"with each side from {sides[0]} to {sides[-1]}."
        )
    return Size(int(match[1]), int(match[2]))


def round_size(width: float, height: float, multiple: int) -> Size:
    return Size(*(max(round(side / multiple), 2) * multiple for side in (width, height)))


def network_size(frame: Size, trained: Size, multiple: int) -> Size:
    """The frame's aspect ratio at the pixel count that the model was trained on."""
    scale = math.sqrt(trained.width * trained.height / (frame.width * frame.height))
    width, height = (min(side * scale, INPUT_SIDES[-1]) for side in frame)
    return round_size(width, height, multiple)


def box_for(frame: Size, size: Size) -> Size:
    return Size(max(frame.width // size.width, 1), max(frame.height // size.height, 1))


def resize_frame(rgb: Pixels, size: Size) -> Pixels:
    """A whole-number box average, then bilinear: nearly as smooth as an area filter, but fast."""
    width, height = Size.of(rgb)
    box_width, box_height = box_for(Size.of(rgb), size)
    if (box_width, box_height) != (1, 1):
        # Repeating the edge completes the last box without shifting the picture.
        right, bottom = -width % box_width, -height % box_height
        if right or bottom:
            rgb = cv2.copyMakeBorder(rgb, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
        rgb = _box_means(rgb, Size(box_width, box_height))
        if right or bottom:
            step = np.array([width / box_width, height / box_height]) / size
            matrix = np.column_stack([np.diag(step), step / 2 - 0.5])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(rgb, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return rgb if Size.of(rgb) == size else cv2.resize(rgb, size)


def _box_means(rgb: Pixels, box: Size) -> Pixels:
    boxes = Size(rgb.shape[1] // box.width, rgb.shape[0] // box.height)
    if box.height < 3 or math.prod(box) > LARGEST_16_BIT_BOX or rgb.dtype != np.uint8:
        return cv2.resize(rgb, boxes, interpolation=cv2.INTER_AREA)
    # The same result in half the time: OpenCV is fast only for boxes of 2x2.
    columns = rgb.reshape(boxes.height, box.height, *rgb.shape[1:]).sum(1, dtype=np.uint16)
    sums = cv2.boxFilter(columns, -1, (box.width, 1), anchor=(0, 0), normalize=False)
    firsts = cv2.resize(sums, boxes, interpolation=cv2.INTER_NEAREST)
    return cv2.convertScaleAbs(firsts, alpha=1 / math.prod(box))


def resize_nearest(values: NDArray[Any], size: Size) -> NDArray[Any]:
    """For labels and depth: never a blend of two classes, two surfaces, or one and a hole."""
    if Size.of(values) == size:
        return values
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip(size[::-1], values.shape, strict=True)
    )
    return values.take(rows, 0).take(columns, 1)


def resized(frame: Frame, size: Size) -> Frame:
    labels, depth = (
        None if each is None else resize_nearest(each, size)
        for each in (frame.true_labels, frame.depth)
    )
    return Frame(resize_frame(frame.rgb, size), frame.name, labels, depth)

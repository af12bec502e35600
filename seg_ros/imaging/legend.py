"""A picture of the classes' colours and names."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from seg_ros.imaging.frame import Pixels

ROW, MARGIN, ROWS_IN_A_COLUMN, LONGEST_NAME = 22, 8, 20, 40


def draw_legend(names: Sequence[str], palette: Pixels) -> Pixels:
    font = ImageFont.load_default(15)
    names = [
        f"{number}  {' '.join(name.split())[:LONGEST_NAME]}" for number, name in enumerate(names)
    ]
    width = ROW + 2 * MARGIN + math.ceil(max(map(font.getlength, names)))
    columns = math.ceil(len(names) / ROWS_IN_A_COLUMN)
    rows = math.ceil(len(names) / columns)
    image = Image.new("RGB", (columns * width + MARGIN, rows * ROW + 2 * MARGIN), "white")
    draw = ImageDraw.Draw(image)
    for number, name in enumerate(names):
        left, top = MARGIN + number // rows * width, MARGIN + number % rows * ROW
        draw.rectangle(
            (left, top + 2, left + ROW - 5, top + ROW - 3), tuple(palette[number, 0].tolist())
        )
        draw.text((left + ROW + 2, top + 2), name, "black", font)
    return np.asarray(image)


def side_by_side(*pictures: Pixels) -> Pixels:
    height = max(map(len, pictures))
    return np.hstack(
        [np.pad(p, ((0, height - len(p)), (0, 0), (0, 0)), constant_values=255) for p in pictures]
    )

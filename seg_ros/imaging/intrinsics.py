"""Camera calibration. Any object with `CameraInfo`'s fields will do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seg_ros.imaging.frame import Size


def image_from_sensor(info: Any, size: Size) -> NDArray[np.float64]:
    """The 3x3 matrix from calibrated pixel coordinates to those of an image of `size`."""
    scale_x = size.width / (info.roi.width or info.width or size.width)
    scale_y = size.height / (info.roi.height or info.height or size.height)
    # Whole coordinates are pixel centres, so scaling is about the corner half a pixel before them.
    shift_x = (0.5 - info.roi.x_offset) * scale_x - 0.5
    shift_y = (0.5 - info.roi.y_offset) * scale_y - 0.5
    return np.array([[scale_x, 0, shift_x], [0, scale_y, shift_y], [0, 0, 1]])

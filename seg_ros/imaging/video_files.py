"""Writing a video."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from seg_ros.errors import SegRosError, check_choice
from seg_ros.files import atomic_path
from seg_ros.imaging.frame import Pixels, Size

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[Pixels], None]]:
    """Yield a function that adds an RGB frame. The video appears only once it is complete."""
    check_choice("video type", path.suffix.lower(), CODECS)
    codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
    writer, size = cv2.VideoWriter(), None

    def write(rgb: Pixels) -> None:
        nonlocal size
        if size is None:
            size = Size(*(side + side % 2 for side in Size.of(rgb)))  # codecs need even sides
            if not writer.open(str(partial), codec, rate, size):
                raise SegRosError(f"Cannot write a {size} video to {path}.")
        writer.write(cv2.cvtColor(_fitted(rgb, size), cv2.COLOR_RGB2BGR))

    with atomic_path(path) as partial:
        try:
            yield write
        finally:
            writer.release()
        if size is None:
            raise SegRosError(f"There is no frame to write to {path}.")


def _fitted(rgb: Pixels, size: Size) -> Pixels:
    """`rgb` on a black frame of `size`, with its aspect ratio kept."""
    width, height = Size.of(rgb)
    if (width + width % 2, height + height % 2) != size:
        scale = min(size.width / width, size.height / height)
        rgb = cv2.resize(rgb, (max(int(width * scale), 1), max(int(height * scale), 1)))
    right, bottom = size.width - rgb.shape[1], size.height - rgb.shape[0]
    return cv2.copyMakeBorder(rgb, 0, bottom, 0, right, cv2.BORDER_CONSTANT)

"""Decoded frames at the training size, kept on disk so that memory does not grow with them."""

import os
import shutil
import tempfile
import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seg_ros.imaging.frame import Frame, Size
from seg_ros.imaging.resize import network_size, resized
from seg_ros.sources.dataset import Dataset

MAX_BYTES = 8 << 30


class _Stored(NamedTuple):
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class FrameCache:
    """Frames that find no room are decoded each time. The file has no name, so none is left."""

    def __init__(self, dataset: Dataset, trained: Size, folder: Path, users: int = 1) -> None:
        self.dataset, self._trained = dataset, trained
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._room = min(MAX_BYTES, shutil.disk_usage(folder).free // 4) // users
        self._stored: dict[int, list[_Stored]] = {}
        self._lock = threading.Lock()

    def add(self, index: int, frame: Frame) -> None:
        small = self._at_training_size(frame)
        arrays = [each for each in (small.rgb, small.true_labels, small.depth) if each is not None]
        with self._lock:
            if self._file.tell() + sum(array.nbytes for array in arrays) <= self._room:
                self._stored[index] = [self._write(array) for array in arrays]

    def frame(self, index: int) -> Frame:
        if index not in self._stored:
            return self._at_training_size(self.dataset.frame(index))
        rgb, labels, *depth = map(self._read, self._stored[index])
        return Frame(rgb, self.dataset.samples[index].name, labels, depth[0] if depth else None)

    def close(self) -> None:
        self._file.close()

    def _at_training_size(self, frame: Frame) -> Frame:
        return resized(frame, network_size(Size.of(frame.rgb), self._trained, 1))

    def _write(self, array: NDArray[Any]) -> _Stored:
        stored = _Stored(self._file.tell(), array.shape, array.dtype)
        self._file.write(array.tobytes())
        self._file.flush()
        return stored

    def _read(self, stored: _Stored) -> NDArray[Any]:
        array = np.empty(stored.shape, stored.dtype)
        os.preadv(self._file.fileno(), [array.data.cast("B")], stored.offset)
        return array

"""What a teacher has made of each frame, kept so that its next student need not wait for it."""

import hashlib
from contextlib import suppress

import cv2
import numpy as np

from seg_ros.imaging.frame import Frame, Pixels
from seg_ros.imaging.image_files import decode, encode
from seg_ros.models.folder import GRAPH_FILE, INT8_FILE
from seg_ros.runtime.backends.cache import CachedPlan
from seg_ros.runtime.segmenter import Segmenter

MAX_BYTES = 1 << 30


class LabelCache:
    """A frame is known by its pixels. A cache that cannot be written only costs the time again."""

    def __init__(self, teacher: Segmenter) -> None:
        self._teacher, model = teacher, teacher.model
        files = [GRAPH_FILE, INT8_FILE] if model.has_int8 else [GRAPH_FILE]
        self._identity = {
            "files": [hashlib.sha256(model.read(name)).hexdigest() for name in files],
            "input": model.card.input_size,
            "precision": teacher.backend.precision,
        }

    def labels_and_confidence(self, frame: Frame) -> tuple[Pixels, Pixels]:
        images = [each for each in (frame.rgb, frame.depth) if each is not None]
        entry = self._entry([(x.shape, hashlib.sha256(x.tobytes()).hexdigest()) for x in images])
        if stored := entry.read():
            labels, confidence = np.vsplit(decode(stored, cv2.IMREAD_GRAYSCALE), 2)
            return labels, confidence
        result = self._teacher.segment(frame)
        labels = result.labels
        confidence = result.confidence if result.has_confidence else np.full_like(labels, 255)
        with suppress(OSError):
            entry.write(encode(np.vstack([labels, confidence]), ".png"))
        return labels, confidence

    def trim(self) -> None:
        with suppress(OSError):
            self._entry(None).trim_folder(MAX_BYTES)

    def _entry(self, frame: object) -> CachedPlan:
        return CachedPlan(self._identity | {"frame": frame}, "labels", "labels")

"""The footage, as it is or under a trained model's labels."""

import threading
from functools import lru_cache
from pathlib import Path

from seg_ros.imaging.frame import Pixels
from seg_ros.labelling.tool.pictures import PLAYBACK, fitted
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.sources.timeline import Cursor, Timeline


class Player:
    """It keeps its place, so that playing on takes no seeking."""

    def __init__(self, timeline: Timeline) -> None:
        self._cursor, self._lock = Cursor(timeline), threading.Lock()
        self._segmenter = lru_cache(1)(Segmenter.load)

    def picture(self, position: int, model: Path | None = None) -> Pixels:
        with self._lock:
            rgb = fitted(self._cursor.frame(position).rgb, PLAYBACK)
            return self._segmenter(model)(rgb).overlay() if model else rgb

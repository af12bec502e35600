"""The settings and the model that are in force, and how they change while the node runs."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import msgspec
import numpy as np

from seg_ros.errors import SegRosError, describe
from seg_ros.imaging.frame import Frame, Size
from seg_ros.memory import return_freed_memory
from seg_ros.models.folder import open_model
from seg_ros.parameters import FIXED_AT_START, MODEL_PARAMETERS, Parameters
from seg_ros.ros.obstacles import check_obstacle_classes, unknown_classes
from seg_ros.ros.worker import Worker
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.settings import convert

log = logging.getLogger(__name__)


def load(settings: Parameters, cameras: int) -> Segmenter:
    segmenter = Segmenter.load(**settings.for_segmenter())
    check_obstacle_classes(settings.obstacle_classes, segmenter.class_names)
    segmenter.kept_engines = max(segmenter.kept_engines, cameras)
    return segmenter


class Live:
    """The executor's thread changes `settings`. The worker's reads them once for each frame."""

    def __init__(self, settings: Parameters, cameras: int) -> None:
        self.settings, self._cameras = settings, cameras
        self.segmenter: Segmenter | None = None
        self.frame_sizes: dict[str, Size] = {}  # by camera
        self._coming: Segmenter | None = None
        # The last settings that were accepted for the running model, and that model's classes.
        self._running, self._running_classes = settings, list[str]()
        self._loader = Worker()
        self._tried: list[tuple[Segmenter, str]] = []

    @property
    def is_loading(self) -> bool:
        return self._coming is not None

    def load(self) -> Segmenter:
        self.segmenter = load(self.settings, self._cameras)
        self._running, self._running_classes = self.settings, self.segmenter.class_names
        return self.segmenter

    def unload(self) -> None:
        old, self.segmenter, self._coming = self.segmenter, None, None
        if old:
            old.close()
        del old
        return_freed_memory()

    def change(self, changes: dict[str, Any]) -> None:
        """All are checked before any is applied. A new model then gets ready beside the old one."""
        if not changes:
            return
        if fixed := sorted(changes.keys() & FIXED_AT_START):
            raise SegRosError(f"{', '.join(fixed)} can only be set at start-up.")
        settings = convert(
            msgspec.structs.asdict(self.settings) | changes, Parameters, "Parameters"
        )
        # Setting the same folder again reloads it, as after more training.
        reloads = "model" in changes or _of_model(settings) != _of_model(self.settings)
        if self.segmenter is None:
            if "model" in changes:
                open_model(settings.model)
        elif reloads:
            self._coming = load(settings, self._cameras)
            self._loader.offer(self, partial(self._try, self._coming, settings))
        else:
            chosen = settings.obstacle_classes
            names = self._coming.class_names if self._coming else self._running_classes
            check_obstacle_classes(chosen, names)
            if "obstacle_classes" in changes and not unknown_classes(chosen, self._running_classes):
                self._running = msgspec.structs.replace(self._running, obstacle_classes=chosen)
        self.settings = settings

    def collect(self, take_over: Callable[[Segmenter], None]) -> dict[str, Any]:
        """Call regularly. Returns the parameters to set back, if a new model has failed."""
        while self._tried:
            segmenter, failure = self._tried.pop(0)
            if segmenter is not self._coming:  # another has been asked for since
                segmenter.close()
                continue
            self._coming = None
            if not failure:
                self._running, self._running_classes = self.settings, segmenter.class_names
                take_over(segmenter)
                continue
            log.warning("Keeping %s, because the new model fails: %s", self.segmenter, failure)
            restored = _of_model(self._running)
            restored["obstacle_classes"] = self._running.obstacle_classes
            self.settings = msgspec.structs.replace(self.settings, **restored)
            return restored
        return {}

    def stop(self, timeout: float) -> bool:
        return self._loader.stop(timeout)

    def _try(self, segmenter: Segmenter, settings: Parameters) -> None:
        """Builds the engines, so that taking over costs no frame."""
        sizes: Sequence[Size] = [*{*self.frame_sizes.copy().values()}]
        failure = ""
        try:
            for size in sizes or [Size(*segmenter.model.card.input_size)]:
                blank = Frame(
                    np.zeros((*size[::-1], 3), np.uint8), depth=np.ones((1, 1), np.float32)
                )
                segmenter.segment(blank, size.scaled(settings.output_scale))
        except Exception as error:
            failure = describe(error)
            segmenter.close()
        self._tried.append((segmenter, failure))


def _of_model(settings: Parameters) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in MODEL_PARAMETERS}

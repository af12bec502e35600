"""Making sure that the node is never alive and silently dead."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from seg_ros.errors import describe
from seg_ros.runtime.segmenter import Segmenter

log = logging.getLogger(__name__)

FAILURES_IN_A_ROW = 3
HUNG_AFTER = 60.0  # seconds for one frame, once its engine is ready


class Supervisor:
    """The worker's thread reports to it, and the executor's asks."""

    def __init__(self) -> None:
        self.failures = 0
        self.is_preparing = False
        self._in_a_row = 0
        self._latest = self._unreported = ""
        self._busy_since: float | None = None

    @property
    def fatal(self) -> str:
        """Why the process has to end, if it has."""
        since = self._busy_since
        if since is not None and not self.is_preparing and time.monotonic() - since > HUNG_AFTER:
            return f"Inference has hung: one frame has taken over {HUNG_AFTER:.0f} s."
        if self._in_a_row >= FAILURES_IN_A_ROW:
            return f"Inference failed on {self._in_a_row} frames in a row. {self._latest}"
        return ""

    def take_error(self) -> str:
        """A failure that lasts, or one since the last call."""
        failure, self._unreported = self._latest if self._in_a_row else self._unreported, ""
        return failure and f"Inference failed. {failure}"

    def note_success(self) -> None:
        self._in_a_row = 0

    @contextmanager
    def watching(self, segmenter: Segmenter) -> Iterator[None]:
        """After a failure, the next frame gets a new engine."""
        self._busy_since = time.monotonic()
        try:
            yield
        except Exception as error:
            self._latest = self._unreported = describe(error)
            self.failures, self._in_a_row = self.failures + 1, self._in_a_row + 1
            log.warning("A frame failed, so the engine starts afresh. %s", self._latest)
            segmenter.close()
        finally:
            self._busy_since = None

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """Building an engine may take any time."""
        self.is_preparing = True
        try:
            yield
        finally:
            self._busy_since, self.is_preparing = time.monotonic(), False

"""The one thread that decodes, infers and publishes."""

import threading
from collections.abc import Callable, Hashable


class Worker:
    """Holds one job for each camera. A newer one takes the old one's place in the queue."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Callable[[], None]] = {}
        self._changed = threading.Condition()
        self._stopping = False
        self.failure: Exception | None = None
        self._thread = threading.Thread(target=self._work, name="segmentation", daemon=True)
        self._thread.start()

    def offer(self, camera: Hashable, job: Callable[[], None]) -> bool:
        """Returns whether a waiting job was replaced."""
        with self._changed:
            replaced = camera in self._jobs
            self._jobs[camera] = job
            self._changed.notify()
        return replaced

    def stop(self, timeout: float | None = None) -> bool:
        """Returns whether the job in progress ended in time."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _work(self) -> None:
        try:
            while job := self._next_job():
                job()
        except Exception as error:
            self.failure = error

    def _next_job(self) -> Callable[[], None] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._stopping)
            return None if self._stopping else self._jobs.pop(next(iter(self._jobs)))

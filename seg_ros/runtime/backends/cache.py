"""Engines on disk, under a key of everything that they depend on."""

import fcntl
import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

from seg_ros.support.files import cache_folder, write_atomically

log = logging.getLogger(__name__)

DIGEST_BYTES = 32


class CachedPlan:
    """One entry of the cache, stored after its SHA-256 since a loader may crash on damage."""

    def __init__(
        self, key: dict[str, Any], folder: str = "engines", suffix: str = "engine"
    ) -> None:
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:32]
        self.path = cache_folder(folder) / f"{name}.{suffix}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes a second process wait for the first one's build instead of repeating it.

        A cache that cannot be written has no lock, since no build would end up in it.
        """
        with ExitStack() as stack:
            with suppress(OSError):
                self.path.parent.mkdir(parents=True, exist_ok=True)
                _wait_for(stack.enter_context(self.path.with_suffix(".lock").open("w")))
            yield

    def read(self) -> bytes | None:
        """It writes nothing and needs no lock."""
        try:
            content = self.path.read_bytes()
        except OSError:
            return None
        digest, plan = content[:DIGEST_BYTES], content[DIGEST_BYTES:]
        return plan if digest == hashlib.sha256(plan).digest() else None

    def write(self, plan: bytes) -> None:
        write_atomically(self.path, hashlib.sha256(plan).digest() + plan)

    def trim_folder(self, max_bytes: int) -> None:
        """Delete the oldest plans beside this one, until the rest fit."""
        plans = [(path.stat(), path) for path in self.path.parent.glob(f"*{self.path.suffix}")]
        for facts, path in sorted(plans, key=lambda each: -each[0].st_mtime):
            max_bytes -= facts.st_size
            if max_bytes < 0:
                path.unlink(missing_ok=True)


def _wait_for(lock: IO[str]) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        log.info("Waiting for another process, which is building the same engine.")
        fcntl.flock(lock, fcntl.LOCK_EX)

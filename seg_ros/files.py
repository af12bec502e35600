"""Writing files safely."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seg_ros.errors import SegRosError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path, inside: str) -> Iterator[Path]:
    """Yield `inside` a hidden folder. If the block succeeds, what it made there replaces `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as hidden:
        made = Path(hidden, "new", inside)
        yield made
        if path.is_dir():
            path.rename(Path(hidden, "old"))
        made.replace(path)


def write_atomically(path: Path, content: bytes, durable: bool = True) -> None:
    """`durable` waits for the disk, so that a power cut cannot leave the file empty."""
    with atomic_path(path) as partial, partial.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def refuse_existing(
    path: Path, overwrite: bool = False, hint: str = "Choose another output, or add --overwrite."
) -> None:
    if path.exists() and not overwrite:
        raise SegRosError(f"{path} already exists. {hint}")


def fingerprint(path: Path) -> list[tuple[str, int, int]]:
    """It changes when the file does, or any file in the folder."""
    files = sorted(each for each in path.iterdir() if each.is_file()) if path.is_dir() else [path]
    return [(ascii(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "seg_ros" / name

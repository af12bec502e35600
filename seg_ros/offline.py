"""Labelling a source into files."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from seg_ros.console import console, progress_bar
from seg_ros.errors import BadFrame, SegRosError, check_choice
from seg_ros.files import refuse_existing
from seg_ros.imaging.image_files import write_image
from seg_ros.imaging.video_files import video_writer
from seg_ros.runtime.segmentation import Segmentation
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.sources.media import Source

Save = Callable[[Segmentation], None]

VIEW_SUFFIXES = {
    "mask": ".png",
    "overlay": ".jpg",
    "confidence": ".png",
    "gate": ".png",
    "edges": ".png",
}


def label_all(
    segmenter: Segmenter, source: Source, sink: AbstractContextManager[Save]
) -> tuple[int, int]:
    """Returns how many frames were labelled, and how many were skipped."""
    labelled = skipped = 0
    saving: Future[None] | None = None
    with (
        sink as save,
        ThreadPoolExecutor(1) as writer,
        progress_bar("labelling", source.count) as advance,
    ):
        for frame in source.frames:
            advance("")
            if isinstance(frame, BadFrame):
                console.print(f"Skipped. {frame}")
                skipped += 1
                continue
            result = segmenter.segment(frame)
            if saving:
                saving.result()  # one frame at a time is saved beside the next one's inference
            saving = writer.submit(save, result)
            labelled += 1
        if saving:
            saving.result()
    return labelled, skipped


@contextmanager
def image_sink(
    folder: Path, source: Source, views: Sequence[str], alpha: float, overwrite: bool
) -> Iterator[Save]:
    def path_of(view: str, stem: str) -> Path:
        return folder / view / f"{stem}{VIEW_SUFFIXES[view]}"

    for view in views:
        check_choice("view", view, VIEW_SUFFIXES)
        for file in source.files:
            _refuse_output(path_of(view, file.stem), file, overwrite)

    def save(result: Segmentation) -> None:
        images = {
            "mask": lambda: result.labels,
            "overlay": lambda: result.overlay(alpha),
            "confidence": lambda: result.confidence,
            "gate": lambda: result.gate,
            "edges": lambda: result.edges,
        }
        for view in dict.fromkeys(views):
            path = path_of(view, result.frame.name)
            refuse_existing(path, overwrite)  # a video's frames are named only as they come
            write_image(path, images[view]())

    yield save


@contextmanager
def video_sink(path: Path, source: Source, alpha: float, overwrite: bool) -> Iterator[Save]:
    _refuse_output(path, source.files[0], overwrite)
    with video_writer(path, source.rate) as write:
        yield lambda result: write(result.overlay(alpha))


def _refuse_output(output: Path, source: Path, overwrite: bool) -> None:
    if output.exists() and source.exists() and output.samefile(source):
        raise SegRosError(f"{output} is the input. Choose another output.")
    refuse_existing(output, overwrite)

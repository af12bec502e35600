"""Labelling a source into files."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from seg_ros.console import console, progress_bar
from seg_ros.errors import BadFrame, SegRosError
from seg_ros.imaging.frame import Frame
from seg_ros.offline.loading import load_segmenter
from seg_ros.offline.sinks import Sink, bag_sink, image_sink, video_sink
from seg_ros.parallel import ordered_map
from seg_ros.parameters import Parameters
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.sources.bags.bag import Bag
from seg_ros.sources.bags.recording import Recording, Selection
from seg_ros.sources.media import Source, open_media, with_depth

FORMATS = ("images", "video", "bag")


class Labelled(msgspec.Struct):
    frames: int = 0
    skipped: int = 0
    notes: list[str] = []

    def describe(self, output: Path) -> str:
        skipped = f" Skipped {self.skipped}." if self.skipped else ""
        return "\n".join([f"Labelled {self.frames} frames into {output}.{skipped}", *self.notes])


@dataclass(frozen=True)
class Labelling:
    settings: Parameters
    selection: Selection
    format: str
    views: tuple[str, ...]
    overwrite: bool

    def of_media(
        self, path: Path, depth: Path | None, depth_scale: float | None, output: Path
    ) -> Labelled:
        source = open_media(path)
        segmenter = load_segmenter(self.settings, throughput=True)
        if depth and not segmenter.model.card.uses_depth:
            raise SegRosError(f"{segmenter.model.name} does not use depth. Try --model dfe_nyuv2.")
        source = with_depth(source, depth, depth_scale) if depth else source
        return label_all(segmenter, source, self._file_sink(source, output))

    def of_bag(self, path: Path, output: Path) -> Labelled:
        with Bag(path) as bag:
            segmenter = load_segmenter(self.settings, throughput=True)
            recording = Recording(bag, self.selection, segmenter.model.card.uses_depth)
            source = recording.source()
            sink = self._file_sink(source, output)
            if self.format == "bag":
                classes = segmenter.class_names
                sink = bag_sink(
                    output, recording, self.views, classes, self.settings, self.overwrite
                )
            done = label_all(segmenter, source, sink)
            done.notes = recording.notes()
        return done

    def _file_sink(self, source: Source, output: Path) -> AbstractContextManager[Sink]:
        if self.format == "video":
            return video_sink(output, source, self.settings.overlay_alpha, self.overwrite)
        return image_sink(output, source, self.views, self.settings, self.overwrite)


def label_all(
    segmenter: Segmenter, source: Source, opening: AbstractContextManager[Sink]
) -> Labelled:
    done = Labelled()
    with opening as sink, progress_bar("labelling", source.count) as advance:

        def label(frame: Frame | BadFrame) -> Any:
            return frame if isinstance(frame, BadFrame) else sink.prepare(segmenter.segment(frame))

        for prepared in ordered_map(label, source.frames, segmenter.threads_to_keep_busy):
            if isinstance(prepared, BadFrame):
                console.print(f"Skipped. {prepared}")
                done.skipped += 1
            else:
                sink.commit(prepared)
                done.frames += 1
            advance("")
        if not done.frames and not done.skipped:
            raise SegRosError("There is no frame from start to end.")
    return done

"""A few frames from all through a folder, a video or a bag."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from seg_ros.errors import BadFrame
from seg_ros.imaging.frame import Frame
from seg_ros.imaging.video_files import VideoFile
from seg_ros.sources.bags.bag import Bag
from seg_ros.sources.bags.finding import bags_in, means_bags, storage_files
from seg_ros.sources.bags.recording import BagSelection, Recording
from seg_ros.sources.media import evenly_spaced, is_video, open_media, read_frame, with_depth


@dataclass(frozen=True)
class Footage:
    """Bags, a video, a folder of images, or a folder that holds `images/` and perhaps `depth/`."""

    path: Path
    chosen: BagSelection = BagSelection()  # noqa: RUF009
    depth_scale: float | None = None

    def sample(self, count: int, depth: bool) -> Iterator[Frame]:
        """At most `count` frames, and the same ones each time. Bad frames are left out."""
        if means_bags(self.path):
            bags = bags_in(self.path)
            each = (self._of_bag(bag, -(-count // len(bags)), depth) for bag in bags)
            frames: Iterator[Frame | BadFrame] = itertools.chain.from_iterable(each)
        else:
            frames = self._of_media(count, depth)
        return itertools.islice((frame for frame in frames if isinstance(frame, Frame)), count)

    def expected(self, count: int) -> int:
        """How many frames `sample` gives at most, as far as is known without decoding any."""
        if means_bags(self.path) or is_video(self._images):
            return count
        return min(count, len(open_media(self._images).files))

    def identity(self) -> object:
        """It changes with the files' sizes, but not if they are moved or copied."""
        if means_bags(self.path):
            files = [file for bag in bags_in(self.path) for file in storage_files(bag)]
        else:
            files = list(open_media(self._images).files)
        return [file.stat().st_size for file in files], self.chosen

    @property
    def _images(self) -> Path:
        return self.path / "images" if (self.path / "images").is_dir() else self.path

    def _of_media(self, count: int, depth: bool) -> Iterator[Frame | BadFrame]:
        source = open_media(self._images)
        if is_video(self._images):
            video = VideoFile(self._images)
            frames = video.frames(set(evenly_spaced(video.count_frames(), count)))
        else:
            files = (source.files[index] for index in evenly_spaced(len(source.files), count))
            frames = map(read_frame, files)
        source = replace(source, frames=frames)
        if depth and (self.path / "depth").is_dir():
            source = with_depth(source, self.path / "depth", self.depth_scale)
        return source.frames

    def _of_bag(self, path: Path, count: int, depth: bool) -> Iterator[Frame | BadFrame]:
        with Bag(path) as bag:
            available = Recording(bag, self.chosen, depth).source().count or 1
            every = self.chosen.every * -(-available // count)
            sparse = msgspec.structs.replace(self.chosen, every=every)
            yield from Recording(bag, sparse, depth).source().frames

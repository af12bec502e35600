"""Footage that can be entered anywhere, without reading what comes before."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec

from seg_ros.errors import BadFrame, SegRosError
from seg_ros.imaging.frame import Frame
from seg_ros.imaging.video_files import VideoFile, pyav, upright_frame
from seg_ros.models.class_list import GOLDEN_RATIO
from seg_ros.sources.bags.bag import Bag
from seg_ros.sources.bags.finding import bags_in, means_bags
from seg_ros.sources.bags.recording import BagSelection, Recording
from seg_ros.sources.media import (
    Source,
    is_video,
    open_media,
    read_frame,
    usable_rate,
    with_depth,
)
from seg_ros.sources.sampling import Footage


class Upcoming(NamedTuple):
    """A frame that may be passed over, so the work of making it waits until it is wanted."""

    position: int
    make: Callable[[], Frame | BadFrame]


class Clip(Protocol):
    """One bag, video or folder, whose frames have positions from 0."""

    length: int
    rate: float
    reads_ahead: int  # up to this many frames, reading on is quicker than seeking

    def read_from(self, position: int, depth: bool) -> Iterator[Upcoming]: ...


class Timeline:
    """The footage's clips, end to end. Threads may share it."""

    def __init__(self, footage: Footage) -> None:
        self._clips: list[Clip] = []
        with ExitStack() as opened:
            if means_bags(footage.path):
                for path in bags_in(footage.path):
                    self._clips.append(BagClip(opened.enter_context(Bag(path)), footage.chosen))
            elif is_video(footage.path):
                self._clips.append(VideoClip(footage.path))
            else:
                self._clips.append(FolderClip(footage))
            self._opened = opened.pop_all()
        self.length = sum(clip.length for clip in self._clips)
        self.rate = self._clips[0].rate

    def close(self) -> None:
        self._opened.close()

    def spread(self, count: int) -> list[int]:
        """Positions, of which the first few cover the footage about as evenly as all do."""
        positions: dict[int, None] = {}
        shares = ((0.5 + number * GOLDEN_RATIO) % 1 for number in itertools.count())
        for share in itertools.islice(shares, 8 * count):
            if len(positions) < count:
                positions[int(share * self.length)] = None
        return list(positions)

    def frame(self, position: int, depth: bool = False) -> Frame:
        return Cursor(self, depth).frame(position)

    def locate(self, position: int) -> tuple[Clip, int]:
        within = position
        for clip in self._clips:
            if 0 <= within < clip.length:
                return clip, within
            within -= clip.length
        raise BadFrame(f"The footage has {self.length} frames, so none is number {position + 1}.")


class Cursor:
    """One reader's place in a timeline. It is quickest if the positions rise."""

    def __init__(self, timeline: Timeline, depth: bool = False) -> None:
        self._timeline, self._depth = timeline, depth
        self._clip: Clip | None = None
        self._upcoming: Iterator[Upcoming] = iter(())
        self._reached = 0

    def frame(self, position: int) -> Frame:
        """The first at or after `position`."""
        clip, within = self._timeline.locate(position)
        if clip is not self._clip or not 0 < within - self._reached <= clip.reads_ahead:
            self._clip, self._upcoming = clip, clip.read_from(within, self._depth)
        found = next((each for each in self._upcoming if each.position >= within), None)
        if found is None:
            self._clip = None
            raise BadFrame(f"Frame {position + 1} of the footage cannot be read.")
        self._reached, frame = found.position, found.make()
        if isinstance(frame, BadFrame):
            raise frame
        return frame


class FolderClip:
    """Images, perhaps with depth images of the same names."""

    reads_ahead = 0

    def __init__(self, footage: Footage) -> None:
        images = footage.path / "images"
        source = open_media(images if images.is_dir() else footage.path)
        self._footage, self._files = footage, source.files
        self.length, self.rate = len(source.files), source.rate

    def read_from(self, position: int, depth: bool) -> Iterator[Upcoming]:
        source = Source(map(read_frame, [self._files[position]]), self.rate)
        if depth and (folder := self._footage.path / "depth").is_dir():
            source = with_depth(source, folder, self._footage.depth_scale)
        yield Upcoming(position, partial(next, source.frames))


class VideoClip:
    """A video, whose positions follow its clock."""

    reads_ahead = 120

    def __init__(self, path: Path) -> None:
        self._video = VideoFile(path)
        self.rate = usable_rate(self._video.rate)
        self._first_stamp = 0
        with self._video.opened_stream() as stream:
            with suppress(pyav().FFmpegError, StopIteration):  # in an AVI, it is not the start time
                self._first_stamp = next(stream.container.decode(stream)).pts or 0
            ticks, whole = stream.duration or 0, stream.container.duration or 0
            seconds = float(ticks * stream.time_base) or whole / pyav().time_base
        self._has_clock = seconds > 0  # a bare stream has none, nor has a file that was not closed
        self.length = max(round(seconds * self.rate) or self._video.count_frames(), 1)

    def read_from(self, position: int, depth: bool) -> Iterator[Upcoming]:
        if not self._has_clock:
            for frame in self._video.frames(range(position, self.length)):
                if isinstance(frame, Frame):
                    yield _ready(int(frame.name), frame)
            return
        with self._video.opened_stream() as stream, suppress(pyav().FFmpegError):
            stream.codec_context.thread_type = "AUTO"
            start, ticks_a_frame = stream.start_time or 0, 1 / (self.rate * stream.time_base)
            stream.container.seek(start + int(position * ticks_a_frame), stream=stream)
            for picture in stream.container.decode(stream):
                if picture.pts is not None and not picture.is_corrupt:
                    number = round((picture.pts - self._first_stamp) / ticks_a_frame)
                    yield Upcoming(number, partial(upright_frame, picture, number))


class BagClip:
    """One camera of a bag, whose positions are equal steps of time."""

    def __init__(self, bag: Bag, chosen: BagSelection) -> None:
        whole = Recording(bag, chosen, with_depth=False)
        source = whole.source()
        self.length, self.rate = source.count or 1, source.rate
        self.reads_ahead = VideoClip.reads_ahead if whole.is_video else 4
        self._bag, self._start, self._span = bag, whole.start, whole.stop - whole.start
        self._chosen = msgspec.structs.replace(chosen, image_topic=whole.colour.name, every=1)

    def read_from(self, position: int, depth: bool) -> Iterator[Upcoming]:
        start = self._start + position * self._span // self.length
        rest = msgspec.structs.replace(self._chosen, start=(start - self._bag.start) / 1e9)
        frames = Recording(self._bag, rest, depth).source().frames
        with suppress(SegRosError):  # a video topic may have no key frame after this
            for frame in frames:
                if isinstance(frame, Frame) and frame.recorded:
                    reached = (frame.recorded.time - self._start) * self.length // self._span
                    yield _ready(max(reached, position), frame)


def _ready(position: int, frame: Frame) -> Upcoming:
    return Upcoming(position, lambda: frame)

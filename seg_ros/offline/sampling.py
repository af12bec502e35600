"""A few frames from all through a folder, a video or a bag."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import msgspec

from seg_ros.errors import BadFrame
from seg_ros.imaging.frame import Frame
from seg_ros.sources.bags.bag import Bag
from seg_ros.sources.bags.finding import bags_in, means_bags
from seg_ros.sources.bags.recording import Recording, Selection
from seg_ros.sources.media import open_media, read_frame


def sample_frames(path: Path, count: int, chosen: Selection, with_depth: bool) -> Iterator[Frame]:
    if means_bags(path):
        bags = bags_in(path)
        each = (_of_bag(bag, -(-count // len(bags)), chosen, with_depth) for bag in bags)
        frames: Iterator[Frame | BadFrame] = itertools.chain.from_iterable(each)
    else:
        source = open_media(path)
        step = -(-(source.count or 1) // count)
        frames = itertools.islice(source.frames, 0, None, step)
        frames = map(read_frame, source.files[::step]) if path.is_dir() else frames
    return itertools.islice((frame for frame in frames if isinstance(frame, Frame)), count)


def _of_bag(
    path: Path, count: int, chosen: Selection, with_depth: bool
) -> Iterator[Frame | BadFrame]:
    with Bag(path) as bag:
        available = Recording(bag, chosen, with_depth).source().count or 1
        sparse = msgspec.structs.replace(chosen, every=chosen.every * -(-available // count))
        yield from Recording(bag, sparse, with_depth).source().frames

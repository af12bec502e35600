"""One camera of a bag, as frames. They are paired, decoded and aligned by the node's own code."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from seg_ros.errors import BadFrame, SegRosError
from seg_ros.imaging.alignment import View, align_depth
from seg_ros.imaging.depth_messages import decode_depth
from seg_ros.imaging.frame import Depth, Frame, Pixels, Recorded, Size, check_same_view
from seg_ros.imaging.messages import decode_colour, sibling_info_topic
from seg_ros.imaging.pairing import QUEUE, Pairer, stamp_of
from seg_ros.imaging.transforms import TransformTree
from seg_ros.sources.bags import types
from seg_ros.sources.bags.bag import Bag, Record, Topic
from seg_ros.sources.bags.labels import Labels, open_labels
from seg_ros.sources.bags.topics import find_camera, info_topic
from seg_ros.sources.media import IMAGE_RATE, Source

Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class Selection(msgspec.Struct, frozen=True, kw_only=True):
    """Which of a bag's frames to take, and where their true labels are. Empty means to find out."""

    image_topic: str = ""
    depth_topic: str = ""
    camera_info_topic: str = ""
    depth_info_topic: str = ""
    sync_tolerance: float = 0.05
    start: Seconds = 0.0  # seconds into the bag
    end: Seconds | None = None
    every: Annotated[int, msgspec.Meta(ge=1)] = 1
    labels_topic: str = ""
    labels: str = ""
    classes: str = ""


@dataclass
class Shot:
    """A colour message that is not yet decoded, and the depth that goes with it."""

    name: str
    record: Record
    message: Any
    depth: Record | None = None

    @property
    def has_own_stamp(self) -> bool:
        return "_" not in self.name


class Recording:
    def __init__(self, bag: Bag, chosen: Selection, with_depth: bool) -> None:
        self.bag, self._chosen = bag, chosen
        self.start = bag.start + round(chosen.start * 1e9)
        self.stop = (
            bag.end if chosen.end is None else min(bag.start + round(chosen.end * 1e9), bag.end)
        )
        if self.start >= self.stop:
            seconds = max(bag.end - bag.start, 0) / 1e9
            raise SegRosError(f"{bag.path} lasts {seconds:.1f} s, none of it from start to end.")
        self.colour, self.depth = find_camera(
            bag, chosen.image_topic, chosen.depth_topic, with_depth, chosen.labels_topic
        )
        self.info_topics = {
            self.colour.name: info_topic(bag, self.colour, chosen.camera_info_topic)
        }
        if self.depth:
            self.info_topics[self.depth.name] = info_topic(bag, self.depth, chosen.depth_info_topic)
        self._counts: Counter[str] = Counter()
        self._why_no_depth = "" if self.depth or not with_depth else "The bag has no depth topic."
        self._latest: dict[str, Any] = {}
        self._tree = TransformTree()

    def open_labels(self) -> Labels | None:
        chosen = self._chosen
        return open_labels(self.bag, chosen.labels_topic, chosen.labels, chosen.classes)

    @property
    def context_topics(self) -> list[Topic]:
        """Calibration and tf."""
        tf = [topic for topic in self.bag.topics if topic.type == types.TF]
        infos = {topic.name: topic for topic in self.info_topics.values() if topic}
        return [*infos.values(), *tf]

    def lasting_records(self) -> Iterator[Record]:
        """What holds from the first frame on, though it was sent before or just after it."""
        for topic in self.context_topics:
            if topic.name.endswith("tf_static"):
                yield from self.bag.records([topic])
            elif topic.type == types.CAMERA_INFO:
                earlier = deque(
                    self.bag.records([topic], stop=self.start) if topic.latched else (), 1
                )
                later = (self.bag.records([topic], start) for start in (self.start, None))
                if found := next((r for each in (earlier, *later) for r in each), None):
                    yield found

    def events(self, with_context: bool) -> Iterator[Shot | Record | BadFrame]:
        """Every chosen colour frame in order, and between them the context's records."""
        pairer = Pairer(self._chosen.sync_tolerance)
        waiting: deque[tuple[Shot, bool]] = deque()
        depths: deque[tuple[Any, Record]] = deque(maxlen=QUEUE)
        stamps: Counter[int] = Counter()
        seen = 0
        images = [self.colour, *([self.depth] if self.depth else [])]
        topics = [*images, *(self.context_topics if with_context else [])]
        for record in self.bag.records(topics, self.start, self.stop):
            if record.topic not in images:
                yield record
                continue
            try:
                message = record.message()
            except BadFrame as error:
                yield from [error] if record.topic is self.colour else []
                continue
            if record.topic is self.colour:
                stamps[stamp := stamp_of(message)] += 1
                name = f"{stamp}_{stamps[stamp]}" if stamps[stamp] > 1 else str(stamp)
                waiting.append((Shot(name, record, message), seen % self._chosen.every == 0))
                seen += 1
            else:
                depths.append((message, record))
            # A bag can wait: with the pairer's clock stopped, no frame is ever overdue.
            stream = pairer.colour if record.topic is self.colour else pairer.depth
            ready = max(len(waiting) - QUEUE, 0) if self.depth else len(waiting)
            if self.depth and (pair := pairer.add(stream, message, 0.0)):
                ready = next(n for n, (s, _) in enumerate(waiting, 1) if s.message is pair[0])
                waiting[ready - 1][0].depth = next(r for each, r in depths if each is pair[1])
            yield from (shot for shot, kept in [waiting.popleft() for _ in range(ready)] if kept)
        yield from (shot for shot, kept in waiting if kept)
        if self.depth and not self._why_no_depth:
            problem = pairer.problem(self.colour.name, self.depth.name)
            self._why_no_depth = problem or "No depth frame has a stamp near theirs."

    def source(self, labels: Labels | None = None) -> Source:
        """With `labels`, only the frames that have some."""
        seconds = (self.bag.end - self.bag.start) / 1e9
        share = (self.stop - self.start) / 1e9 / seconds / self._chosen.every
        count = max(round(self.colour.count * share), 1)
        rate = (self.colour.count - 1) / seconds / self._chosen.every
        count = min(count, labels.count) if labels else count
        return Source(self._frames(labels), rate if 0.01 < rate <= 1000 else IMAGE_RATE, count)

    def notes(self) -> list[str]:
        """What the user should know about the frames that have been read."""
        counts = self._counts
        texts = {
            "depth": f"frames were labelled without depth. {self._why_no_depth}",
            "stamp": "frames repeat an earlier stamp, so their names end in _2, _3 and so on.",
        }
        about = [f"{counts[kind]} {text}" for kind, text in texts.items() if counts[kind]]
        return [*self.bag.losses, *about]

    @property
    def frames_without_labels(self) -> int:
        return self._counts["labels"]

    def labels_of(self, shot: Shot, labels: Labels) -> Pixels | None:
        found = labels.at(stamp_of(shot.message)) if shot.has_own_stamp else None
        self._counts["labels"] += found is None
        return found

    def _frames(self, labels: Labels | None) -> Iterator[Frame | BadFrame]:
        for record in self.lasting_records() if self.depth else ():
            self._remember(record)
        for event in self.events(with_context=bool(self.depth)):
            if isinstance(event, Record):
                self._remember(event)
            elif isinstance(event, BadFrame):
                yield event
            else:
                truth = self.labels_of(event, labels) if labels else None
                if truth is not None or not labels:
                    yield self._decode(event, truth)

    def _remember(self, record: Record) -> None:
        with suppress(BadFrame):
            if record.topic.type == types.TF:
                self._tree.add(record.message().transforms)
            else:
                self._latest[record.topic.name] = record.message()

    def _decode(self, shot: Shot, truth: Pixels | None) -> Frame | BadFrame:
        try:
            rgb = decode_colour(shot.message)
        except BadFrame as error:
            return BadFrame(f"Frame {shot.name} on {self.colour.name}: {error}")
        if truth is not None:
            check_same_view(f"The mask for {shot.name}", Size.of(truth), "its frame", Size.of(rgb))
        depth = self._aligned(shot, self._view(self.colour, shot.message, Size.of(rgb)))
        self._counts["depth"] += depth is None and bool(self.depth or self._why_no_depth)
        self._counts["stamp"] += not shot.has_own_stamp
        return Frame(rgb, shot.name, truth, depth, Recorded(shot.record.time, shot.message.header))

    def _aligned(self, shot: Shot, colour: View) -> Depth | None:
        if shot.depth is None:
            return None
        message = shot.depth.message()
        try:
            depth = decode_depth(message)
            view = self._view(shot.depth.topic, message, Size.of(depth))
            return align_depth(depth, view, colour, self._tree.look_up)
        except BadFrame as error:
            self._why_no_depth = str(error)
            return None

    def _view(self, topic: Topic, message: Any, size: Size) -> View:
        infos = self.info_topics[topic.name]
        name = infos.name if infos else sibling_info_topic(topic.name)
        return View(topic.name, message.header.frame_id, size, name, self._latest.get(name))

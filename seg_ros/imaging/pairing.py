"""Pairing colour and depth messages by stamp. Any object with a `header` will do."""

import statistics
from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

QUEUE = 30
ASSUMED_PERIOD = 0.04  # seconds, until a stream has shown its own
PATIENCE = 0.5  # how long a colour frame waits for its depth
SHORT_PATIENCE = 0.03  # the same, once depth is known to be missing

Pair = tuple[Any, Any]  # colour, and depth or None


def stamp_of(message: Any) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


@dataclass
class _Waiting:
    stamp: int
    arrived: float
    message: Any  # None once it has gone on alone


class Stream:
    def __init__(self) -> None:
        self.count = 0
        self.arrived = -float("inf")
        self.stamps: deque[int] = deque(maxlen=9)
        self.waiting: deque[_Waiting] = deque(maxlen=QUEUE)
        self.jumps = 0

    def add(self, message: Any, now: float) -> _Waiting:
        stamp = stamp_of(message)
        if self.stamps and stamp < self.stamps[-1]:  # a bag has looped, or a clock was set back
            self.jumps += 1
            self.stamps.clear()
        since = now
        if not self.stamps or stamp == self.stamps[-1]:
            # It takes over their wait, or a stream whose stamps repeat would never be overdue.
            since = next((each.arrived for each in self.waiting if each.message is not None), now)
            self.waiting.clear()
        self.count, self.arrived = self.count + 1, now
        self.stamps.append(stamp)
        self.waiting.append(_Waiting(stamp, since, message))
        return self.waiting[-1]

    def period(self) -> float:
        steps = [later - earlier for earlier, later in pairwise(self.stamps) if later > earlier]
        return statistics.median(steps) / 1e9 if steps else ASSUMED_PERIOD

    def discard_through(self, entry: _Waiting) -> None:
        while self.waiting.popleft() is not entry:
            pass


class Pairer:
    """Two stamps less than half a frame apart are each other's nearest, so a pair never waits.

    `now` is any monotonic time in seconds.
    """

    def __init__(self, max_gap: float) -> None:
        self.colour, self.depth = Stream(), Stream()
        self.unpaired = False  # whether colour frames are going on without depth
        self._max_gap = max_gap

    def tolerance(self) -> float:
        half_a_frame = min(self.colour.period(), self.depth.period()) / 2
        return min(1.1 * half_a_frame, self._max_gap)  # a tenth more, for jitter

    def add(self, stream: Stream, message: Any, now: float) -> Pair | None:
        new = stream.add(message, now)
        others = (self.depth if stream is self.colour else self.colour).waiting
        nearest = min(others, key=lambda other: abs(other.stamp - new.stamp), default=None)
        if nearest is None or abs(nearest.stamp - new.stamp) > self.tolerance() * 1e9:
            return self.overdue(now)
        colour, depth = (new, nearest) if stream is self.colour else (nearest, new)
        self.colour.discard_through(colour)
        self.depth.discard_through(depth)
        self.unpaired = False
        return None if colour.message is None else (colour.message, depth.message)

    def overdue(self, now: float) -> Pair | None:
        """The newest colour frame that has waited too long, to go on without depth."""
        waiting = [entry for entry in self.colour.waiting if entry.message is not None]
        if waiting and (now - waiting[0].arrived > PATIENCE or len(waiting) == QUEUE):
            self.unpaired = True
        late = [entry for entry in waiting if now - entry.arrived > SHORT_PATIENCE]
        if not self.unpaired or not late:
            return None
        newest = late[-1].message
        for entry in late:
            entry.message = None  # its stamp stays, to notice depth that is merely slow
        return newest, None

    def problem(self, colour_topic: str, depth_topic: str) -> str | None:
        """Why frames are not being paired properly, for the user."""
        colour, depth = self.colour, self.depth
        counts = f"{colour.count} frames came on {colour_topic} and {depth.count} on {depth_topic}"
        streams = ((colour_topic, colour), (depth_topic, depth))
        zero = [topic for topic, each in streams if len(each.stamps) > 2 and not any(each.stamps)]
        if not self.unpaired:
            return f"Stamps are zero, so frames pair as they arrive: {counts}." if zero else None
        if not depth.count:
            return f"No depth has arrived: {counts}."
        seconds = (colour.stamps[-1] - depth.stamps[-1]) / 1e9
        gap = f"the gap between the newest stamps is {seconds:.3f} s"
        if colour.arrived - depth.arrived > max(PATIENCE, 2 * depth.period()):
            return f"Depth has stopped: {counts}, and {gap}."
        cause = f"Those on {zero[0]} are zero." if zero else "Do both topics use the same clock?"
        return (
            f"Colour and depth stamps do not match: {counts}, and {gap}, where "
            f"{self.tolerance():.3f} s would pair. {cause}"
        )

"""Measuring one node from outside, as a camera and a subscriber would see it."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass

import rclpy
from harness import megabytes, running

from seg_ros.imaging.frame import Frame, Size
from seg_ros.imaging.room import room_lens
from seg_ros.ros.client import Client

DEPTH_TOPIC = "camera/depth/image_raw"
OUTPUTS = ("mask", "confidence", "overlay")
WARM_UP_FRAMES = 10
SATURATION_SECONDS = 2.0
OVERFEED = 1.5


@dataclass
class Measurement:
    latencies_ms: list[float]
    frames_per_second: float
    peak_megabytes: float
    first_mask_seconds: float


def measure(command: Sequence[str], frames: Sequence[Frame], count: int) -> Measurement:
    client = Client(rclpy.create_node("benchmark"), "camera/image_raw", OUTPUTS)
    if frames[0].depth is not None:
        client.add_depth(DEPTH_TOPIC, room_lens(Size.of(frames[0].rgb)))
    messages = itertools.cycle([client.messages(frame) for frame in frames])

    def round_trip(timeout: float) -> float | None:
        colour, depth = next(messages)
        colour.header.stamp = client.header().stamp  # the two share one header
        start = time.perf_counter()
        answered = client.request(colour, timeout, depth)
        return 1000 * (time.perf_counter() - start) if answered else None

    launched = time.perf_counter()
    with running(command) as process:
        while "mask" not in client.latest:
            if process.poll() is not None:
                raise SystemExit(f"{' '.join(command)} failed. Run it by itself to see why.")
            round_trip(0.05)
        first_mask = time.perf_counter() - launched
        client.wait_until(lambda: False, 1.0)
        trips = [round_trip(10) for _ in range(WARM_UP_FRAMES + count)][WARM_UP_FRAMES:]
        latencies = [trip for trip in trips if trip is not None]
        if len(latencies) < count:
            raise SystemExit(f"{count - len(latencies)} of {count} frames got no answer.")

        before, start = client.received["overlay"], time.perf_counter()
        while (elapsed := time.perf_counter() - start) < SATURATION_SECONDS:
            round_trip(min(latencies) / 1000 / OVERFEED)
        rate = (client.received["overlay"] - before) / elapsed
        peak = megabytes(process.pid, "VmHWM")
    client.node.destroy_node()
    return Measurement(latencies, rate, peak, first_mask)

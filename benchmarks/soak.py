"""Runs the node through bad frames, camera restarts, clock jumps, new models and new subscribers.

Each frame shows one of a few scenes, so a mask under another frame's stamp is noticed. Every output
has a subscriber. Frames and networks are small, since a leak grows with the number of frames.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
import psutil
import rclpy
from harness import LAUNCH, machine, megabytes, running, start_ros
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from through_topics import DEPTH_TOPIC

from seg_ros import Segmenter
from seg_ros.imaging.frame import Size
from seg_ros.messages.colour import raw_pixels
from seg_ros.messages.pairing import stamp_of
from seg_ros.ros import qos
from seg_ros.ros.conversions import camera_info_message, image_message, jpeg_message
from seg_ros.ros.node.outputs import PER_FRAME_TOPICS
from seg_ros.ros.players.client import Client
from seg_ros.ros.players.synthetic_rig import SyntheticRig
from seg_ros.synthetic.room import room_lens
from seg_ros.synthetic.scenes import room_frame

TOPIC = "camera/image_raw"
FLOOR = "floor"
MODELS = ("edge_segnet_camvid", "dfe_nyuv2")  # between them, they have every output
SIZES = (Size(320, 240), Size(240, 180), Size(320, 180))
NETWORK = "128x96"
RATE = 5
SECONDS_BETWEEN_EVENTS = 3
SETTLING_MINUTES = 5
ALLOWED_GROWTH_MB = 5  # an hour


def hourly_growth(what: str, by_minute: Sequence[float]) -> float:
    settled = by_minute[min(SETTLING_MINUTES, len(by_minute) // 2) :]
    (growth, _), spread = np.polyfit(np.arange(len(settled)) / 60, settled, 1, cov=True)
    print(f"{what}: {growth:+.1f} +- {2 * spread[0, 0] ** 0.5:.1f} an hour")
    return float(growth)


class Soak:
    def __init__(self, heap_file: Path) -> None:
        self.heap_file = heap_file
        probe = str(Path(__file__).with_name("heap_probe"))
        os.environ["PYTHONPATH"] = os.pathsep.join([probe, os.environ.get("PYTHONPATH", "")])
        os.environ["HEAP_PROBE_FILE"] = str(heap_file)
        self.rng, self.counts = random.Random(0), Counter[str]()
        self.node = rclpy.create_node("soak")
        self.client = Client(self.node, TOPIC, list(PER_FRAME_TOPICS))
        self.rig = SyntheticRig(self.client, DEPTH_TOPIC, FLOOR)
        self.infos = self.node.create_publisher(CameraInfo, "camera/camera_info", qos.LATCHED)
        self.scenes = [[room_frame(n, n, size) for n in range(4)] for size in SIZES]
        segmenters = [Segmenter.load(model, input_size=NETWORK) for model in MODELS]
        self.masks = [  # a frame whose depth is lost is labelled without it
            [[s(f.rgb, d).labels for s in segmenters for d in (f.depth, None)] for f in frames]
            for frames in self.scenes
        ]
        self.sent: dict[int, tuple[int, int]] = {}
        self.shown = (-1, -1)  # the size and the scene of the latest mask
        self.shape, self.offset, self.model, self.listeners = 0, 0, 0, list[object]()
        self.parameters = self.node.create_client(SetParameters, "segmentation/set_parameters")

    def check(self, mask: Image) -> None:
        labels = raw_pixels(mask, 1, "u1")[..., 0]
        agreements = {
            (shape, scene): max(np.mean(each == labels) for each in expected)
            for shape, scenes in enumerate(self.masks)
            for scene, expected in enumerate(scenes)
            if expected[0].shape == labels.shape
        }
        before, self.shown = self.shown, self.sent.get(stamp_of(mask), (-1, -1))
        own = agreements.get(self.shown, 0)
        if own > 0.99:
            self.counts["right masks"] += 1
        elif self.shown[1] == before[1] and own == max(agreements.values()):
            # Steadiness blends it with the same scene, which had another size or had its depth.
            self.counts["blended masks"] += 1
        else:
            self.counts["wrong masks"] += 1
            print(f"A mask agrees with its own frame on {own:.1%} of the pixels.", flush=True)

    def send(self) -> None:
        scene, header = self.rng.randrange(4), self.client.header()
        header.stamp = Time(nanoseconds=time.time_ns() + self.offset).to_msg()
        frame = self.scenes[self.shape][scene]
        assert frame.depth is not None
        self.rig.place(frame, header)
        self.infos.publish(camera_info_message(room_lens(SIZES[self.shape]), header))
        message = image_message(frame.rgb, header, "rgb8")
        if self.rng.random() < 0.05:
            self.counts["bad frames"] += 1
            junk = jpeg_message(frame.rgb, header, 50).data
            field, value = self.rng.choice(
                [("step", 1), ("encoding", "x"), ("height", 2**31), ("data", junk)]
            )
            setattr(message, field, value)
        else:
            self.counts["good frames"] += 1
            self.sent[stamp_of(message)] = self.shape, scene
        self.client.camera.publish(message)
        self.client.depth.publish(image_message(frame.depth, header, "32FC1"))

    def camera_restarts(self) -> None:
        self.node.destroy_publisher(self.client.camera)
        self.shape = self.rng.randrange(len(SIZES))
        self.client.camera = self.node.create_publisher(
            Image, TOPIC, qos.per_frame(self.rng.random() < 0.7)
        )

    def clock_jumps(self) -> None:
        self.offset = self.rng.randrange(-(10**14), 10**14)

    def model_swaps(self) -> None:
        self.model = 1 - self.model
        change = Parameter("model", value=MODELS[self.model]).to_parameter_msg()
        self.parameters.call_async(SetParameters.Request(parameters=[change]))

    def subscriber_changes(self) -> None:
        while self.listeners:
            self.node.destroy_subscription(self.listeners.pop())
        for name in self.rng.sample(list(PER_FRAME_TOPICS), self.rng.randrange(4)):
            topic, kind = f"segmentation/{name}", PER_FRAME_TOPICS[name]
            self.listeners.append(self.node.create_subscription(kind, topic, lambda _: None, 1))

    def allocated(self, node: psutil.Process) -> tuple[float, int]:
        """The node's megabytes of the C heap, and its count of Python's small blocks."""
        self.heap_file.write_text("")
        node.send_signal(signal.SIGUSR1)
        self.client.wait_until(lambda: bool(self.heap_file.read_text()), 10)
        heap, blocks = self.heap_file.read_text().split()
        return float(heap), int(blocks)

    def run(self, minutes: int, log: IO[str]) -> bool:
        events = (self.camera_restarts, self.clock_jumps, self.model_swaps, self.subscriber_changes)
        memory = []  # for each minute: resident and allocated megabytes, and Python's blocks
        self.node.create_subscription(Image, "segmentation/mask", self.check, 10)
        settings = [f"model:={MODELS[0]}", f"input_size:={NETWORK}", "threads:=1"]
        settings += [f"depth_topic:={DEPTH_TOPIC}", f"height_frame:={FLOOR}"]
        with running([*LAUNCH, *settings], log) as process:
            while process.poll() is None and not self.client.received["mask"]:
                self.send()
                self.client.wait_until(lambda: False, 0.5)
            node = psutil.Process(process.pid).children()[0]
            for minute in range(1, minutes + 1):
                readings = []
                for _ in range(60 // SECONDS_BETWEEN_EVENTS):
                    (event := self.rng.choice(events))()
                    self.counts[event.__name__.replace("_", " ")] += 1
                    for _ in range(RATE * SECONDS_BETWEEN_EVENTS):
                        self.send()
                        self.client.wait_until(lambda: False, 1 / RATE)
                    readings.append(megabytes(node.pid, "RssAnon"))
                # Memory is compared in one state: the first model, newly loaded, on the first size.
                self.model, self.shape = 1, 0
                self.model_swaps()
                settling = []
                for _ in range(4 * RATE):
                    self.send()
                    self.client.wait_until(lambda: False, 1 / RATE)
                    settling.append(megabytes(node.pid, "RssAnon"))
                resident, (heap, blocks) = min(settling[-RATE:]), self.allocated(node)
                memory.append((resident, heap, blocks))
                print(
                    f"minute {minute}: {resident:.1f} MB resident, at most {max(readings):.0f}; "
                    f"{heap:.2f} MB and {blocks} blocks allocated",
                    flush=True,
                )
            alive = node.is_running()
        print(f"{dict(self.counts)}\nreceived {dict(self.client.received)}")
        residents, heaps, counts = zip(*memory, strict=True)
        growth = max(hourly_growth("resident MB", residents), hourly_growth("allocated MB", heaps))
        hourly_growth("Python's blocks", counts)
        print(f"exit status {process.returncode}")
        heard_all = all(self.client.received[name] for name in PER_FRAME_TOPICS)
        sound = heard_all and self.counts["right masks"] and not self.counts["wrong masks"]
        return bool(alive and sound and not process.returncode and growth < ALLOWED_GROWTH_MB)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60, help="At least 6.")
    parser.add_argument(
        "--log", type=argparse.FileType("w"), default="/dev/null", help="the node's"
    )
    options = parser.parse_args()
    start_ros()
    print(machine())
    with tempfile.NamedTemporaryFile() as heap_file:
        passed = Soak(Path(heap_file.name)).run(options.minutes, options.log)
    sys.exit(0 if passed else "The soak failed.")

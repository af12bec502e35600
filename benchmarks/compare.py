"""Runs the plain node and ours in turn, on the same frames, and prints the ratio."""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
from bare_network import time_without_ros
from harness import machine, start_ros
from through_topics import DEPTH_TOPIC, Measurement, measure

from seg_ros.graph.storage import load_graph
from seg_ros.graph.variants import with_full_size_logits
from seg_ros.imaging.frame import Frame, Size
from seg_ros.imaging.resize import parse_size, resize_frame, resize_nearest, round_size
from seg_ros.models.folder import DEFAULT_MODEL, open_model
from seg_ros.sources.media import open_media, with_depth
from seg_ros.sources.synthetic import synthetic_source

PLAIN_NODE = Path(__file__).with_name("plain_node.py")
DISTINCT_FRAMES = 40


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--precision", default="auto")
    parser.add_argument(
        "--source", type=Path, help="images or a video; by default, rendered frames"
    )
    parser.add_argument("--depth", type=Path, help="a folder of depth images for --source")
    parser.add_argument("--depth-scale", type=float, help="their metres a unit")
    parser.add_argument("--sizes", nargs="+", default=["480x360", "1024x512"], help="the network's")
    parser.add_argument("--camera", help="the frames' size; by default, the network's")
    parser.add_argument("--frames", type=int, default=100, help="for each node, in each round")
    parser.add_argument("--rounds", type=int, default=2)
    return parser.parse_args()


def load_frames(options: argparse.Namespace, size: Size) -> list[Frame]:
    if options.source:
        source = open_media(options.source)
        source = with_depth(source, options.depth, options.depth_scale) if options.depth else source
    else:
        source = synthetic_source(open_model(options.model).card.uses_depth)
    frames = []
    for frame in itertools.islice(source.frames, DISTINCT_FRAMES):
        if not isinstance(frame, Frame):
            raise frame
        depth = None if frame.depth is None else resize_nearest(frame.depth, size)
        frames.append(Frame(resize_frame(frame.rgb, size), depth=depth))
    return frames


def print_row(name: str, runs: list[Measurement]) -> float:
    median, slowest = np.percentile([ms for run in runs for ms in run.latencies_ms], (50, 99))
    print(
        f"  {name:<12}{median:10.1f}{slowest:10.1f}"
        f"{np.mean([run.frames_per_second for run in runs]):10.1f}"
        f"{max(run.peak_megabytes for run in runs):10.0f}"
        f"{max(run.first_mask_seconds for run in runs):14.1f}"
    )
    return float(median)


def compare(options: argparse.Namespace, graph: Path, size: Size) -> None:
    camera = parse_size(options.camera) if options.camera else size
    frames = load_frames(options, camera)
    settings = {"model": options.model, "precision": options.precision, "input_size": size}
    if frames[0].depth is not None:
        settings["depth_topic"] = DEPTH_TOPIC
    launch = ["ros2", "launch", "seg_ros", "realtime.launch.py"]
    commands = {
        "plain node": [sys.executable, str(PLAIN_NODE), str(graph), str(size), options.model],
        "seg_ros": [*launch, *(f"{name}:={value}" for name, value in settings.items())],
    }
    runs: dict[str, list[Measurement]] = {name: [] for name in commands}
    for _ in range(options.rounds):
        for name, command in commands.items():
            runs[name].append(measure(command, frames, options.frames))

    print(f"\nnetwork at {size}, camera at {camera}")
    print(f"  {'':<12} median ms    p99 ms  frames/s   peak MB  first mask s")
    plain, ours = (print_row(name, each) for name, each in runs.items())
    print(f"  ratio: {plain / ours:.2f}x")
    bare = time_without_ros(options.model, options.precision, graph, size, frames[0])
    for name, milliseconds in bare.items():
        print(f"  without ROS, {name}: {milliseconds:.1f} ms")


def main() -> None:
    options = parse_options()
    start_ros()
    print(f"{options.model} on {machine()}")
    model = open_model(options.model)
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder) / "logits.onnx"
        plain_graph = with_full_size_logits(load_graph(model))
        graph.write_bytes(plain_graph.SerializeToString())
        for size in options.sizes:
            compare(options, graph, round_size(*parse_size(size), model.card.size_multiple))


if __name__ == "__main__":
    main()

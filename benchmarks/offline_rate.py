"""`predict` and `evaluate` on a bag, beside the bare Segmenter, and on one ten times as long."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from harness import machine

from seg_ros import Segmenter
from seg_ros.sources.bags.from_dataset import write_dataset
from seg_ros.sources.registry import open_dataset

SHORT, LONGER = 100, 10


def timed(*words: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "seg_ros", *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def bare_rate(options: argparse.Namespace) -> float:
    dataset, segmenter = (
        open_dataset(options.dataset, options.root, "test"),
        Segmenter.load(options.model),
    )
    frames = list(dataset.spread(SHORT))
    segmenter.segment(frames[0])
    start = time.perf_counter()
    for frame in frames * 3:
        _ = segmenter.segment(frame).labels
    return 3 * len(frames) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="camvid")
    parser.add_argument("--root", type=Path, required=True)
    parser.add_argument("--model", default="dscm_camvid")
    options = parser.parse_args()
    dataset = open_dataset(options.dataset, options.root, "test")
    samples = dataset.samples[:: max(len(dataset) // SHORT, 1)][:SHORT]
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        bags = [Path(name, "short"), Path(name, "long")]
        for bag, repeats in zip(bags, (1, LONGER), strict=True):
            write_dataset(replace(dataset, samples=[*samples] * repeats), bag)
        jobs = {
            "predict, masks": ("predict", "--views", "mask", "-o", Path(name, "a"), "--overwrite"),
            "predict, masks and overlays": ("predict", "-o", Path(name, "b"), "--overwrite"),
            "predict, a new bag": ("predict", "-o", Path(name, "c.mcap"), "--overwrite"),
            "predict, a video": ("predict", "-o", Path(name, "d.mp4"), "--overwrite"),
            "evaluate": ("evaluate", "--bag"),
        }
        for title, words in jobs.items():
            rows[title] = [timed(*words, bag, "--model", options.model) for bag in bags]
    bare = bare_rate(options)  # last, or the commands' peak memory would start from this process's
    print(f"{options.model} on {machine()}\nSegmenter, from frame to labels: {bare:.0f} frames/s")
    for title, ((short, small), (long, large)) in rows.items():
        rate = len(samples) * (LONGER - 1) / (long - short)  # start-up cancels out
        print(
            f"{title:<28}{rate:5.0f} frames/s, {rate / bare:4.0%}; {small:.0f}, then {large:.0f} MB"
        )


if __name__ == "__main__":
    main()

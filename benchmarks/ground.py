"""How well a model tells ground from all else in places that it has never seen."""

import argparse
from pathlib import Path

import numpy as np

from seg_ros import Segmenter
from seg_ros.datasets.dataset import Dataset
from seg_ros.datasets.registry import open_dataset
from seg_ros.imaging.frame import UNLABELLED, Pixels
from seg_ros.models.ground import ground_among, ground_of

CROP_WIDTH, CROP_HEIGHT, CROP_TRIES = 200, 150, 30


def ids_of(names: list[str], among: list[str]) -> list[int]:
    return [among.index(name) for name in names]


def called_ground(segmenter: Segmenter, rgb: Pixels) -> Pixels:
    ground = ids_of(ground_of(segmenter.model.card), segmenter.class_names)
    return np.isin(segmenter(rgb).labels, ground)


def report(segmenter: Segmenter, name: str, data: Dataset, most: int) -> None:
    ground, rng = ids_of(ground_among(data.class_names), data.class_names), np.random.default_rng(0)
    both = either = called = 0
    walls = []
    for frame in data.spread(most):
        assert frame.true_labels is not None
        found = called_ground(segmenter, frame.rgb) & (frame.true_labels != UNLABELLED)
        true = np.isin(frame.true_labels, ground)
        both, either = both + int(np.sum(found & true)), either + int(np.sum(found | true))
        called += int(found.sum())
        if "wall" in data.class_names:
            is_wall = frame.true_labels == data.class_names.index("wall")
            spare = np.subtract(is_wall.shape, (CROP_HEIGHT, CROP_WIDTH))
            for top, left in rng.integers(0, spare, (CROP_TRIES, 2)):
                crop = np.s_[top : top + CROP_HEIGHT, left : left + CROP_WIDTH]
                if is_wall[crop].all():
                    walls.append(
                        called_ground(segmenter, frame.rgb[crop])[-CROP_HEIGHT // 3 :].mean()
                    )
                    break
    iou, false = 100 * both / either, 100 - 100 * both / called
    print(f"{name}: ground IoU {iou:.1f}, false ground {false:.1f}%")
    if walls:
        print(
            f"{len(walls)} crops of wall: {100 * np.mean(walls):.1f}% of the lower third is ground"
        )


def report_hazards(segmenter: Segmenter, data: Dataset) -> None:
    ground = ids_of(ground_among(data.class_names), data.class_names)
    shares = []
    for frame in data:
        assert frame.true_labels is not None
        lower_third = np.s_[-len(frame.rgb) // 3 :]
        is_hazard = ~np.isin(frame.true_labels[lower_third], [*ground, UNLABELLED])
        shares.append(100 * called_ground(segmenter, frame.rgb)[lower_third][is_hazard].mean())
    each = ", ".join(f"{share:.0f}" for share in shares)
    print(f"hazards: {np.mean(shares):.1f}% of those in the lower third are ground ({each})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True, help="It holds camvid/ and nyuv2/.")
    parser.add_argument("--split", default="train")
    parser.add_argument("--frames", type=int, default=1000, help="The most from each data set.")
    parser.add_argument("--hazards", type=Path, help="The folder that tools/ground_data.py makes.")
    given = parser.parse_args()
    segmenter = Segmenter.load(given.model)
    for name in ("camvid", "nyuv2"):
        report(segmenter, name, open_dataset(name, given.data / name, given.split), given.frames)
    if given.hazards:
        report_hazards(segmenter, open_dataset("folder", given.hazards, "test"))


if __name__ == "__main__":
    main()

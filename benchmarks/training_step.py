"""What a GPU would wait for in a recipe's step, measured on a CPU.

Loading processes make the crops. The training process launches each operation, and stalls whenever
it reads a value back.
"""

import argparse
import tempfile
import time
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.data import default_collate

from seg_ros.imaging.frame import Size
from seg_ros.training.data.array_file import ArrayFile
from seg_ros.training.data.frame_cache import FrameCache
from seg_ros.training.data.samples import Samples
from seg_ros.training.data.splits import check_splits, open_splits
from seg_ros.training.new_network import new_network
from seg_ros.training.optimization import optimizer
from seg_ros.training.optimization.losses import SegmentationLoss, class_weights
from seg_ros.training.optimization.muon import Muon
from seg_ros.training.processes import MAX_LOADERS
from seg_ros.training.recipe import load_recipe
from seg_ros.training.state import TrainingState

CROPS = 400
READING_BACK = ("_local_scalar_dense", "nonzero", "masked_select")


class Launches(TorchDispatchMode):
    """Counts operations by name. A view launches nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.counts = Counter[str]()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not func.is_view:
            self.counts[func.overloadpacket.__name__] += 1
        return func(*args, **(kwargs or {}))

    def __str__(self) -> str:
        reads = sum(self.counts[name] for name in READING_BACK)
        return f"{self.counts.total()} operations, {reads} of which read back"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("--root", type=Path, required=True)
    given = parser.parse_args()
    recipe = load_recipe(given.recipe)
    data = open_splits(recipe, given.root)
    network, card = new_network(recipe, data.training, "", None, download=False)
    cv2.setNumThreads(0)
    with closing(ArrayFile(Path(tempfile.gettempdir()), 1)) as store:
        frames = FrameCache(data.training, Size(*recipe.input_size), store)
        found, _ = check_splits(data, frames.add)
        samples = Samples(frames, recipe, network.uses_depth, card.ground_classes)
        started = time.process_time()
        crops = [samples[number] for number in range(CROPS)]
        each = 1000 * (time.process_time() - started) / CROPS
    batch = each * recipe.batch_size / MAX_LOADERS
    print(f"a crop: {each:.1f} ms, so {MAX_LOADERS} loaders make a batch in {batch:.1f} ms")

    inputs, labels = default_collate(crops[:2])
    criterion = SegmentationLoss(recipe.loss, class_weights(found.pixels, 0))
    with mock.patch.object(optimizer, "Muon", partial(Muon, padded=True)):  # as on a GPU
        state = TrainingState(network.train(), recipe)
    for _ in range(2):  # the first step also makes the optimiser's state
        with Launches() as passes:
            criterion(network(**inputs), labels).backward()
        with Launches() as optimiser:
            state.step(recipe.learning_rate)
    print(f"forward and backward: {passes}\noptimiser: {optimiser}")


if __name__ == "__main__":
    main()

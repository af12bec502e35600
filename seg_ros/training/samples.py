"""The endless stream of crops that a run trains on."""

from functools import lru_cache

import numpy as np
import torch.utils.data
from numpy.typing import NDArray

from seg_ros.errors import SegRosError
from seg_ros.graph.contract import DEPTH, IMAGE, Tensors
from seg_ros.imaging.frame import Pixels, Size
from seg_ros.sources.synthetic import scene_labelled_in
from seg_ros.training.augment import random_colour, random_crop, random_degradation, random_hardship
from seg_ros.training.depth_sensor import simulate_sensor
from seg_ros.training.frame_cache import FrameCache
from seg_ros.training.recipe import Recipe

FIRST_TRAINING_SCENE = 1000  # lower seeds are kept unseen, for the demo and for tests


@lru_cache(maxsize=8)
def _order(seed: int, epoch: int, count: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, 1, epoch]).permutation(count)


class Samples(torch.utils.data.Dataset[tuple[Tensors, Pixels]]):
    """Sample `n` depends only on `n` and the seed, so a resumed run sees what it would have."""

    def __init__(self, frames: FrameCache, recipe: Recipe, with_depth: bool) -> None:
        self._scene = scene_labelled_in(frames.dataset.class_names)
        if recipe.augmentation.rendered and not self._scene:
            raise SegRosError("augmentation.rendered needs CamVid's or NYUv2's classes.")
        self._frames, self._recipe, self._with_depth = frames, recipe, with_depth

    def __getitem__(self, number: int) -> tuple[Tensors, Pixels]:
        recipe, settings = self._recipe, self._recipe.augmentation
        if recipe.cached_crops:
            round_number, place = divmod(number, recipe.cached_crops)
            number = int(_order(recipe.seed + 1, round_number, recipe.cached_crops)[place])
        rng = np.random.default_rng([recipe.seed, 0, number])
        trained = Size(*recipe.input_size)
        if rng.random() < settings.rendered and self._scene:
            frame = self._scene(FIRST_TRAINING_SCENE + number, rng.uniform(0, 60), trained)
        else:
            count = len(self._frames.dataset)
            epoch, position = divmod(number, count)
            frame = self._frames.frame(int(_order(recipe.seed, epoch, count)[position]))
        crop = random_crop(frame, settings, recipe.loss.label_stride, rng)
        rgb = random_colour(crop.rgb, settings.colour, rng)
        rgb = random_degradation(rgb, settings.degrade, rng)
        inputs = {IMAGE: random_hardship(rgb, settings.harsh, rng) if settings.harsh else rgb}
        if self._with_depth and crop.depth is not None:
            inputs[DEPTH] = simulate_sensor(crop.depth, settings.depth, rng)
        assert crop.true_labels is not None
        return inputs, crop.true_labels

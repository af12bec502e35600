"""The endless stream of crops that a run trains on."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch.utils.data
from msgspec.structs import replace
from numpy.typing import NDArray

from seg_ros.errors import SegRosError
from seg_ros.graph.contract import DEPTH, IMAGE, Tensors
from seg_ros.imaging.degrading import noisy
from seg_ros.imaging.frame import Frame, Pixels, Size
from seg_ros.sources.synthetic import scene_labelled_in
from seg_ros.training.data.augment import (
    class_mix,
    random_colour,
    random_crop,
    random_degradation,
    random_hardship,
    random_saturation,
)
from seg_ros.training.data.depth_sensor import simulate_sensor
from seg_ros.training.data.frame_cache import FrameCache
from seg_ros.training.data.obstacle_augment import (
    close_up,
    with_markings,
    with_obstacle,
    with_other_surface,
)
from seg_ros.training.recipe import Recipe

FIRST_TRAINING_SCENE = 1000  # lower seeds are kept unseen, for the demo and for tests
MOST_PASTED = 2


@lru_cache(maxsize=8)
def _order(seed: int, epoch: int, count: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, 1, epoch]).permutation(count)


class Samples(torch.utils.data.Dataset[tuple[Tensors, Pixels]]):
    """Training crops. Each depends only on its number and the seed, so a run can resume."""

    def __init__(
        self, frames: FrameCache, recipe: Recipe, with_depth: bool, ground: Sequence[str] = ()
    ) -> None:
        names = frames.dataset.class_names
        self._is_ground = np.zeros(256, bool)
        self._is_ground[[names.index(name) for name in ground]] = True
        self._scene = scene_labelled_in(names)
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
        crop = self._crop(frame, rng)
        if settings.class_mix and rng.random() < settings.class_mix:
            stride = recipe.loss.label_stride
            crop = class_mix(crop, random_crop(self._any_frame(rng), settings, stride, rng), rng)
        inputs = {IMAGE: self._as_another_camera_sees(crop.rgb, rng)}
        if self._with_depth and crop.depth is not None:
            inputs[DEPTH] = simulate_sensor(crop.depth, settings.depth, rng)
        assert crop.true_labels is not None
        return inputs, crop.true_labels

    def _as_another_camera_sees(self, rgb: Pixels, rng: np.random.Generator) -> Pixels:
        settings = self._recipe.augmentation
        if settings.colour:
            rgb = random_colour(rgb, settings.colour, rng)
        if settings.saturation:
            rgb = random_saturation(rgb, settings.saturation, rng)
        if settings.noise:
            rgb = noisy(rgb, rng.uniform(0, settings.noise), rng)
        rgb = random_degradation(rgb, settings.degrade, rng)
        return random_hardship(rgb, settings.harsh, rng) if settings.harsh else rgb

    def _crop(self, frame: Frame, rng: np.random.Generator) -> Frame:
        settings, stride = self._recipe.augmentation, self._recipe.loss.label_stride
        is_ground = self._is_ground

        def happens(chance: float) -> bool:
            return bool(chance and is_ground.any() and rng.random() < chance)

        near = None
        if happens(settings.close_up):
            near = close_up(frame, is_ground, Size(*settings.crop), rng)
        # A close-up fills the crop, since padding would give it away.
        how = replace(settings, scale=(1.15, 1.3), stretch=0) if near else settings
        crop = random_crop(near or frame, how, stride, rng)
        for chance, classes in (
            (settings.other_ground, is_ground),
            (settings.other_obstacles, ~is_ground),
        ):
            if happens(chance):
                crop = with_other_surface(crop, random_colour(crop.rgb, 0.6, rng), classes, rng)
        if happens(settings.markings):
            crop = with_markings(crop, is_ground, rng)
        for _ in range(MOST_PASTED):
            if not self._with_depth and happens(settings.paste):
                crop = with_obstacle(crop, self._any_frame(rng), is_ground, rng)
        return crop

    def _any_frame(self, rng: np.random.Generator) -> Frame:
        return self._frames.frame(int(rng.integers(len(self._frames.dataset))))

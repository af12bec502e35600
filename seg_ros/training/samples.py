"""The endless stream of crops that a run trains on."""

import numpy as np
import torch.utils.data

from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import Pixels, Size
from seg_ros.imaging.resize import network_size
from seg_ros.imaging.street import STREET_CLASSES, Street
from seg_ros.sources.dataset import Dataset
from seg_ros.training.augment import random_colour, random_crop, random_degradation
from seg_ros.training.recipe import Recipe

FIRST_TRAINING_STREET = 1000  # lower seeds are kept unseen, for the demo and for tests


class Samples(torch.utils.data.Dataset[tuple[Pixels, Pixels]]):
    """Sample `n` depends only on `n` and the seed, so a resumed run sees what it would have."""

    def __init__(self, dataset: Dataset, recipe: Recipe) -> None:
        if recipe.augmentation.rendered and tuple(dataset.class_names) != STREET_CLASSES:
            raise SegRosError("augmentation.rendered needs a data set with CamVid's classes.")
        self._dataset, self._recipe = dataset, recipe

    def __getitem__(self, number: int) -> tuple[Pixels, Pixels]:
        recipe, settings = self._recipe, self._recipe.augmentation
        rng = np.random.default_rng([recipe.seed, 0, number])
        trained = Size(*recipe.input_size)
        if rng.random() < settings.rendered:
            street = Street(FIRST_TRAINING_STREET + number)
            rgb, labels = street.render(rng.uniform(0, 60), trained)
        else:
            epoch, position = divmod(number, len(self._dataset))
            order = np.random.default_rng([recipe.seed, 1, epoch]).permutation(len(self._dataset))
            frame = self._dataset.frame(int(order[position]))
            assert frame.true_labels is not None
            rgb, labels = frame.rgb, frame.true_labels
        base = network_size(Size.of(rgb), trained, 1)
        rgb, labels = random_crop(rgb, labels, base, settings, recipe.loss.label_stride, rng)
        rgb = random_colour(rgb, settings.colour, rng)
        return random_degradation(rgb, settings.degrade, rng), labels

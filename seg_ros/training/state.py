"""Everything that a training step changes."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from seg_ros.networks.image_network import ImageNetwork
from seg_ros.training.optimization.optimizer import Optimizer
from seg_ros.training.recipe import Recipe


class TrainingState:
    """The network, its optimiser, the average of its weights and the count of steps."""

    def __init__(self, network: ImageNetwork, recipe: Recipe) -> None:
        self.network = network
        self.optimizer = Optimizer(network, recipe)
        self.steps_done = 0
        self._decay = recipe.weight_average
        self._modules: dict[str, nn.Module] = {"network": network}
        self._start_share = recipe.keep_start
        start = network.state_dict() if recipe.keep_start else {}
        self._start = {name: x.clone() for name, x in start.items() if x.is_floating_point()}
        self._average = None
        if recipe.weight_average:
            self._average = AveragedModel(network, multi_avg_fn=self._blend, use_buffers=True)
            self._modules["average"] = self._average

    @property
    def kept_network(self) -> ImageNetwork:
        """The network to validate and to keep: the average of its weights, if there is one."""
        network = self.network if self._average is None else self._average.module
        assert isinstance(network, ImageNetwork)
        return network

    def finished_network(self) -> ImageNetwork:
        """Once, after the last step: the kept network, with its share of the starting weights."""
        weights = self.kept_network.state_dict()
        for name, start in self._start.items():
            weights[name].lerp_(start, self._start_share)
        return self.kept_network.for_inference()

    def step(self, learning_rate: float) -> None:
        self.optimizer.step(learning_rate)
        self.steps_done += 1
        if self._average is not None:
            self._average.update_parameters(self.network)

    def _blend(self, averages: Sequence[Tensor], currents: Sequence[Tensor], count: Any) -> None:
        # A short memory at first, so that the random start does not linger in a short run.
        decay = min(self._decay, self.steps_done / (self.steps_done + 9))
        if averages[0].is_floating_point():  # they come in groups of one type
            get_ema_multi_avg_fn(decay)(averages, currents, count)

    def tensors(self) -> dict[str, Tensor]:
        parts = {name: module.state_dict() for name, module in self._modules.items()}
        return {
            f"{part}/{name}": value.contiguous().cpu()
            for part, state in (parts | {"optimizer": self.optimizer.state()}).items()
            for name, value in state.items()
        }

    def fits(self, tensors: dict[str, Tensor]) -> bool:
        """Whether `tensors` hold a network of this one's shape."""
        stored = {name: value.shape for name, value in tensors.items()}
        ours = self.network.state_dict()
        return all(stored.get(f"network/{name}") == value.shape for name, value in ours.items())

    def restore(self, steps_done: int, tensors: dict[str, Tensor]) -> None:
        def part(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self.steps_done = steps_done
        for name, module in self._modules.items():
            module.load_state_dict(part(f"{name}/"))
        self.optimizer.load_state(part("optimizer/"))

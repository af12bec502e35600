"""New scenes from two crops of a batch."""

import torch
from torch import Tensor

from seg_ros.graph.contract import IMAGE

BOX_SIDES = (0.3, 0.8)


def mix_boxes(
    inputs: dict[str, Tensor], labels: Tensor, share: float
) -> tuple[dict[str, Tensor], Tensor]:
    """That share of the crops get a box of the crop before them, with its labels."""
    count, device = len(labels), labels.device

    def span(length: int) -> Tensor:
        side = torch.empty(count, 1, device=device).uniform_(*BOX_SIDES)
        start = torch.rand(count, 1, device=device) * (1 - side)
        places = torch.arange(length, device=device) / length
        return (places >= start) & (places < start + side)

    chosen = torch.rand(count, 1, 1, device=device) < share
    box = chosen & span(labels.shape[1])[:, :, None] & span(labels.shape[2])[:, None]
    stride = inputs[IMAGE].shape[1] // labels.shape[1]
    large = box.repeat_interleave(stride, 1).repeat_interleave(stride, 2)

    def pasted(values: Tensor, where: Tensor) -> Tensor:
        return torch.where(
            where[..., None] if values.ndim == 4 else where, values.roll(1, 0), values
        )

    return {name: pasted(values, large) for name, values in inputs.items()}, pasted(labels, box)

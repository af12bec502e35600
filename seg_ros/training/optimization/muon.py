"""Muon, by Jordan and others: momentum whose step is made orthogonal.

torch's own always works in BF16, which on a CPU without it takes twice as long as the network.
"""

import math
from typing import Any

import torch
from torch import Tensor

from seg_ros.training.processes import has_fast_bf16

MOMENTUM = 0.95
ITERATIONS, COEFFICIENTS = 5, (3.4445, -4.7750, 2.0315)  # of Newton and Schulz's method
ADAMW_SIZE = 0.2  # the root mean square of AdamW's steps, so that both take one learning rate
SMALL_ROWS = 128  # matrices with more are stacked apart, so that padding stays cheap


class Muon(torch.optim.Optimizer):
    """An optimiser for groups of matrices, each with an `lr` and a `weight_decay`.

    A GPU waits for each operation's launch, and not for its arithmetic. So matrices are worked on
    in stacks, and there they are padded with zeros to make fewer stacks. That changes no result.
    """

    def __init__(self, groups: list[dict[str, Any]], padded: bool | None = None) -> None:
        super().__init__(groups, {"lr": 0.0})
        device = self.param_groups[0]["params"][0].device
        self._dtype = torch.bfloat16 if has_fast_bf16(device) else torch.float32
        self._padded = device.type == "cuda" if padded is None else padded

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            stacks: dict[object, list[Tensor]] = {}
            for matrix in group["params"]:
                if matrix.grad is not None:
                    stacks.setdefault(self._stack_of(matrix), []).append(matrix)
            for matrices in stacks.values():
                self._step_together(matrices, group["lr"], group["weight_decay"])

    def _stack_of(self, matrix: Tensor) -> object:
        rows, columns = _wide(matrix).shape
        if self._padded:
            return rows <= SMALL_ROWS
        return rows, columns

    def _step_together(self, matrices: list[Tensor], rate: float, decay: float) -> None:
        updates = [_wide(each) for each in self._with_momentum(matrices)]
        largest = map(max, zip(*(each.shape for each in updates), strict=True))
        stack = updates[0].new_zeros(len(updates), *largest, dtype=self._dtype)
        for place, update in zip(stack, updates, strict=True):
            place[: len(update), : update.shape[1]].copy_(update)
        torch._foreach_mul_(matrices, 1 - rate * decay)
        for matrix, direction in zip(map(_wide, matrices), _orthogonalised(stack), strict=True):
            rows, columns = matrix.shape
            matrix.add_(direction[:rows, :columns], alpha=-rate * ADAMW_SIZE * math.sqrt(columns))

    def _with_momentum(self, matrices: list[Tensor]) -> tuple[Tensor, ...]:
        for matrix in matrices:
            if not self.state[matrix]:
                self.state[matrix]["momentum_buffer"] = torch.zeros_like(matrix)
        momenta = [self.state[matrix]["momentum_buffer"] for matrix in matrices]
        gradients = [matrix.grad for matrix in matrices if matrix.grad is not None]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        return torch._foreach_lerp(gradients, momenta, MOMENTUM)


def _wide(matrix: Tensor) -> Tensor:
    """A view with no more rows than columns."""
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix


def _orthogonalised(matrices: Tensor) -> Tensor:
    first, third, fifth = COEFFICIENTS
    matrices = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = matrices @ matrices.mT
        powers = torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth)
        matrices = torch.baddbmm(matrices, powers, matrices, beta=first)
    return matrices

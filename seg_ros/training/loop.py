"""The training loop."""

import math
import os
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from seg_ros.console import console, progress_bar
from seg_ros.errors import SegRosError
from seg_ros.graph.contract import LOGITS
from seg_ros.networks.registry import ImageNetwork
from seg_ros.runtime.cpu import fast_precisions
from seg_ros.sources.dataset import Dataset
from seg_ros.training.checkpoint import load_checkpoint, save_checkpoint
from seg_ros.training.losses import SegmentationLoss, class_weights
from seg_ros.training.optimizer import Optimizer
from seg_ros.training.recipe import Recipe
from seg_ros.training.samples import Samples

CHECKPOINT_SECONDS = 30


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return "bf16" in fast_precisions()


def fit(
    network: ImageNetwork,
    recipe: Recipe,
    dataset: Dataset,
    checkpoint: Path,
    validate: Callable[[], float],
) -> None:
    """Train `network` to the recipe's last step, from `checkpoint` if that exists."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    mixed = recipe.mixed_precision and has_fast_bf16(device)
    network.to(device).train()
    optimizer = Optimizer(network, recipe)
    done = load_checkpoint(checkpoint, recipe, network, optimizer) if checkpoint.exists() else 0
    weights = class_weights(dataset, recipe.loss.class_balance)
    criterion = SegmentationLoss(recipe.loss, weights).to(device)
    batches = DataLoader(
        Samples(dataset, recipe, network.uses_depth),
        batch_size=recipe.batch_size,
        sampler=range(done * recipe.batch_size, recipe.steps * recipe.batch_size),
        # On a CPU, workers would only take cores from the network.
        num_workers=min((os.cpu_count() or 1) - 1, 12) if device.type == "cuda" else 0,
        pin_memory=device.type == "cuda",
    )
    verb = f"Resuming at step {done}" if done else "Training"
    console.print(f"{verb} on {device.type} in {'BF16' if mixed else 'FP32'}.")

    saved_at, losses = time.monotonic(), []
    with progress_bar("training", recipe.steps, done) as advance:
        for step, (inputs, labels) in enumerate(batches, start=done + 1):
            torch.manual_seed(recipe.seed * recipe.steps + step)  # dropout, also after a resume
            with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
                outputs = network(**{k: v.to(device, non_blocking=True) for k, v in inputs.items()})
            loss = criterion(outputs[LOGITS], labels.to(device, non_blocking=True))
            loss.backward()
            optimizer.step(step - 1)
            losses.append(loss.item())
            if not math.isfinite(losses[-1]):
                raise SegRosError(f"The loss diverged at step {step}. Lower learning_rate.")
            advance(f"loss {losses[-1]:.3f}")

            validating = step % recipe.validate_every == 0 or step == recipe.steps
            if validating or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                save_checkpoint(checkpoint, recipe, step, network, optimizer)
                saved_at = time.monotonic()
            if validating:
                network.eval()
                mean_loss, losses = sum(losses) / len(losses), []
                console.print(f"step {step}: loss {mean_loss:.3f}, val mIoU {validate():.2f}")
                network.train()
    network.cpu().eval()

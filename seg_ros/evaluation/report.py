"""Scores for people and for programs."""

import msgspec

from seg_ros.evaluation.metrics import Scores
from seg_ros.runtime.segmenter import Segmenter


def as_text(scores: Scores) -> str:
    width = max(len(name) for name in ("pixel accuracy", *scores.iou))

    def row(name: str, value: float | None) -> str:
        return f"{name:<{width}}  {'absent' if value is None else format(value, '6.2f')}"

    return "\n".join(
        [
            f"{'class':<{width}}     IoU",
            *(row(name, iou) for name, iou in scores.iou.items()),
            "",
            row("mIoU", scores.miou),
            row("pixel accuracy", scores.pixel_accuracy),
            f"{'frames':<{width}}  {scores.frames:6d}",
        ]
    )


def as_json(scores: Scores, segmenter: Segmenter, **data: str) -> bytes:
    """The scores, with the settings that they hold for."""
    settings = {
        "model": segmenter.model.name,
        "backend": segmenter.backend.name,
        "precision": segmenter.backend.precision,
        "input_size": str(segmenter.input_size or "auto"),
    }
    content = {**msgspec.structs.asdict(scores), **settings, **data}
    return msgspec.json.format(msgspec.json.encode(content)) + b"\n"

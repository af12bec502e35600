from pathlib import Path
from typing import Annotated

from typer import Option

from seg_ros.cli import options


def evaluate(
    dataset: Annotated[
        str, Option(help="camvid, nyuv2, sunrgbd, cityscapes, pascal_context or folder.")
    ],
    root: options.Root,
    split: Annotated[str, Option(help="train, val or test.")] = "test",
    json: Annotated[Path | None, Option(help="Also write the scores to this file.")] = None,
    depth_scale: options.DepthScale = None,
    model: options.Model = None,
    backend: options.Backend = None,
    precision: options.Precision = None,
    input_size: options.InputSize = None,
    params_file: options.ParamsFile = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score a model at the labels' own size, with void left out."""
    from seg_ros.evaluation.report import as_json, as_text
    from seg_ros.evaluation.scoring import score
    from seg_ros.files import refuse_existing, write_atomically
    from seg_ros.sources.registry import open_dataset

    if json:
        refuse_existing(json, overwrite)
    frames = open_dataset(dataset, root, split, depth_scale)
    segmenter, _ = options.load_segmenter(
        params_file, model=model, backend=backend, precision=precision, input_size=input_size
    )
    scores = score(segmenter, frames)
    print(as_text(scores))
    if json:
        write_atomically(json, as_json(scores, segmenter, dataset=dataset, split=split))

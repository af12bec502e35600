from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seg_ros.cli import options
from seg_ros.labelling.file_names import CONTACT_SHEET


def suggest(
    source: Annotated[Path, Argument(help="Bags, a video, or a folder of images.")],
    output: Annotated[Path, Option("--output", "-o", help="A new folder for the frames.")],
    count: Annotated[int, Option(min=1, max=500, help="How many frames to pick.")] = 20,
    model: Annotated[
        str | None, Option(help="Prefer what this model is unsure of, and draft masks with it.")
    ] = None,
    labelled: Annotated[
        Path | None, Option(help="A folder of images that are labelled already, to pick others.")
    ] = None,
    *,
    bag_options: options.BagOptions,
    depth_scale: options.DepthScale = None,
    backend: options.Backend = None,
    precision: options.Precision = None,
    input_size: options.InputSize = None,
    params_file: options.ParamsFile = None,
) -> None:
    """Pick the frames that are most worth labelling."""
    options.need_train_extra("Picking frames")
    from seg_ros.sources.sampling import Footage
    from seg_ros.workflows import suggest as workflow
    from seg_ros.workflows.loading import load_segmenter

    settings = options.settings(
        params_file, model=model, backend=backend, precision=precision, input_size=input_size
    )
    footage = options.footage(settings, source, depth_scale, bag_options)
    segmenter = load_segmenter(settings, throughput=False) if model else None
    known = Footage(labelled) if labelled else ()
    names = workflow.suggest(footage, output, count, segmenter, known)
    if names:
        print(f"Wrote {len(names)} frames to {output}. See {output / CONTACT_SHEET}.")
    if names and model:
        print(f'CVAT imports {output / workflow.DRAFT_FILE} as "Segmentation mask 1.1".')

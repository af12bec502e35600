"""Options that several subcommands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from seg_ros.runtime.choices import BACKEND_CHOICES, PRECISION_CHOICES

if TYPE_CHECKING:
    from seg_ros.runtime.segmenter import Segmenter

Model = Annotated[str | None, Option(help="A shipped model's name, or a model folder.")]
Backend = Annotated[str | None, Option(help=f"One of {', '.join(BACKEND_CHOICES)}.")]
Precision = Annotated[str | None, Option(help=f"One of {', '.join(PRECISION_CHOICES)}.")]
InputSize = Annotated[str | None, Option(help="The network's WIDTHxHEIGHT, or auto.")]
ParamsFile = Annotated[Path | None, Option(help="The node's parameter file. Options override it.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that already exist.")]
DepthScale = Annotated[
    float | None, Option(min=1e-9, help="Metres a unit of the depth files, if not the usual.")
]
Root = Annotated[Path, Option(help="The data set's folder.")]


def load_segmenter(params_file: Path | None, **options: str | None) -> tuple["Segmenter", float]:
    """The Segmenter that the node would have with these settings, and its `overlay_alpha`."""
    from seg_ros.console import console
    from seg_ros.parameters import check_parameters, read_parameter_file
    from seg_ros.runtime.segmenter import Segmenter

    values = read_parameter_file(params_file) if params_file else {}
    values |= {name: value for name, value in options.items() if value is not None}
    given, _ = check_parameters(values, "Settings")
    segmenter = Segmenter.load(given.model, given.backend, given.precision, given.input_size)
    console.print(f"Loaded {segmenter}.")
    return segmenter, given.overlay_alpha

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from seg_ros.cli import options
from seg_ros.errors import SegRosError, check_choice


def predict(
    source: Annotated[Path, Argument(metavar="INPUT", help="An image, a folder or a video.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder, or a video file.")],
    format: Annotated[
        str | None, Option(help="images or video. By default, what the output's name suggests.")
    ] = None,
    views: Annotated[
        str, Option(help="For images, with commas: mask, overlay, confidence, gate, edges.")
    ] = "mask,overlay",
    depth: Annotated[
        Path | None, Option(help="Aligned depth: a file, or a folder with the images' names.")
    ] = None,
    depth_scale: options.DepthScale = None,
    model: options.Model = None,
    backend: options.Backend = None,
    precision: options.Precision = None,
    input_size: options.InputSize = None,
    params_file: options.ParamsFile = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Label images or a video."""
    from seg_ros.imaging.video_files import CODECS
    from seg_ros.offline import image_sink, label_all, video_sink
    from seg_ros.sources.media import open_media, with_depth

    is_video_name = output.suffix.lower() in CODECS
    format = format or ("video" if is_video_name else "images")
    check_choice("format", format, ("images", "video"))
    media = open_media(source)
    segmenter, alpha = options.load_segmenter(
        params_file, model=model, backend=backend, precision=precision, input_size=input_size
    )
    if depth and not segmenter.model.card.uses_depth:
        raise SegRosError(f"{segmenter.model.name} does not use depth. Try --model dfe_nyuv2.")
    if depth:
        media = with_depth(media, depth, depth_scale)
    if format == "video":
        output = output if output.suffix and not output.is_dir() else output / "overlay.mp4"
        sink = video_sink(output, media, alpha, overwrite)
    else:
        names = [name.strip() for name in views.split(",")]
        sink = image_sink(output, media, names, alpha, overwrite)
    labelled, skipped = label_all(segmenter, media, sink)
    print(
        f"Labelled {labelled} frames into {output}." + (f" Skipped {skipped}." if skipped else "")
    )
    if skipped:
        raise Exit(1)

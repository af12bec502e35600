"""How long `suggest`, `import`, `quantize` and a training step take, and how that grows."""

import argparse
import itertools
import tempfile
from pathlib import Path

from harness import machine
from offline_rate import timed

from seg_ros.imaging.frame import Frame
from seg_ros.imaging.image_files import write_image
from seg_ros.models.folder import open_model
from seg_ros.sources.media import open_media

FEW_FRAMES, MANY_FRAMES = 20, 200
FEW_STEPS, MANY_STEPS = 5, 25


def copy_frames(source: Path, count: int, folder: Path) -> Path:
    frames = (each for each in open_media(source).frames if isinstance(each, Frame))
    for number, frame in enumerate(itertools.islice(frames, count)):
        write_image(folder / f"{number:04d}.jpg", frame.rgb)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help=f"images or a video, of {MANY_FRAMES} frames")
    parser.add_argument("camvid", type=Path)
    options = parser.parse_args()
    print(f"{machine()}\n\n| command | seconds | peak MB |\n| --- | --- | --- |")

    def row(title: str, *words: object) -> None:
        print(f"| {title} |", "{:.1f} | {:.0f} |".format(*timed(*words)), flush=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        graph, classes, imported = folder / "plain.onnx", folder / "classes.txt", folder / "model"
        classes.write_text("\n".join(open_model("dscm_camvid").card.class_names))
        timed("export", "dscm_camvid", "--logits", "-o", graph)
        row("`import`", "import", graph, "--classes", classes, "--size", "480x360", "-o", imported)
        for count in (FEW_FRAMES, MANY_FRAMES):
            frames = copy_frames(options.footage, count, folder / f"frames_{count}")
            quantise = ("quantize", frames, "--model", imported, "-o", folder / f"int8_{count}")
            row(f"`quantize`, from {count} frames", *quantise)
            row(f"`suggest`, from {count} frames", "suggest", frames, "-o", folder / f"few_{count}")

        # The difference leaves out the start, and the scoring at the end.
        train = ("train", "lite_fpn_camvid_short", "--root", options.camvid, "int8=false")
        (short, _), (long, peak) = (
            timed(*train, f"steps={steps}", "-o", folder / f"trained_{steps}")
            for steps in (FEW_STEPS, MANY_STEPS)
        )
        step = (long - short) / (MANY_STEPS - FEW_STEPS)
        print(f"| a step of `train lite_fpn_camvid_short` | {step:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    main()

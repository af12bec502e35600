"""From footage to a folder of frames that are worth labelling."""

import itertools
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from seg_ros.datasets.annotations.cvat import write_cvat_archive
from seg_ros.datasets.dataset import Sample
from seg_ros.errors import SegRosError
from seg_ros.geometry.depth import to_millimetres
from seg_ros.imaging.blindness import why_blind
from seg_ros.imaging.contact_sheet import contact_sheet, thumbnail
from seg_ros.imaging.frame import Frame, Pixels
from seg_ros.imaging.image_files import write_image
from seg_ros.imaging.sharpness import sharpness
from seg_ros.labelling.file_names import CONTACT_SHEET
from seg_ros.labelling.picking import Candidate, pick
from seg_ros.networks.patches import PatchDescriber
from seg_ros.runtime.backends.cpu_features import fast_precisions
from seg_ros.runtime.segmenter import Segmenter
from seg_ros.sources.media import evenly_spaced
from seg_ros.sources.sampling import Footage
from seg_ros.support.console import console, progress_bar
from seg_ros.support.outputs import empty_folder_output

CANDIDATES = 600
MAX_LABELLED = 600
DRAFT_FILE = "model_labelled.zip"

Labelled = Footage | Sequence[Sample]


def suggest(
    footage: Footage,
    output: Path,
    count: int,
    model: Segmenter | None = None,
    labelled: Labelled = (),
    depth: bool = True,
) -> list[str]:
    """Returns the picks' names, the best first. They are unlike the `labelled` images too."""
    hint = "and may hold labels. Choose another output."
    with empty_folder_output(output, hint, CONTACT_SHEET).staged() as folder:
        picks = _pick(footage, count, model, labelled, depth)
        if not picks:
            return []
        # Reading them again keeps only the picks in memory, and one at a time.
        again = itertools.islice(enumerate(_usable_frames(footage, count, depth)), max(picks) + 1)
        return _write(folder, ((picks.index(n), f) for n, f in again if n in picks), model)


def _pick(
    footage: Footage, count: int, model: Segmenter | None, labelled: Labelled, depth: bool
) -> list[int]:
    describe = PatchDescriber(bf16="bf16" in fast_precisions())
    candidates = []
    with progress_bar("looking", footage.expected(_most_candidates(count))) as advance:
        for frame in _usable_frames(footage, count, depth):
            candidates.append(_candidate(frame, describe(frame.rgb), model))
            advance("")
    if not candidates:
        raise SegRosError(f"{footage.path} has no usable frame: all are unreadable or blank.")
    picks = pick(candidates, _patches_of(labelled, describe), count)
    if len(picks) < count:
        console.print(f"Only {len(picks)} frames are sharp and show something new.")
    return picks


def _patches_of(labelled: Labelled, describe: PatchDescriber) -> list[Pixels]:
    if isinstance(labelled, Footage):
        total = labelled.expected(MAX_LABELLED)
        images = (frame.rgb for frame in labelled.sample(MAX_LABELLED, depth=False))
    else:
        total = min(len(labelled), MAX_LABELLED)
        images = (labelled[index].rgb() for index in evenly_spaced(len(labelled), total))
    patches = []
    with progress_bar("comparing", total) as advance:
        for rgb in images:
            patches.append(np.concatenate(describe(rgb)))
            advance("")
    return patches


def _most_candidates(count: int) -> int:
    return max(CANDIDATES, 4 * count)


def _usable_frames(footage: Footage, count: int, depth: bool) -> Iterator[Frame]:
    frames = footage.sample(_most_candidates(count), depth)
    return (frame for frame in frames if not why_blind(frame.rgb))


def _candidate(frame: Frame, patches: Pixels, model: Segmenter | None) -> Candidate:
    rows, columns = patches.shape[:2]
    doubt = np.ones((rows, columns), np.float32)
    if model and (result := model.segment(frame)).has_confidence:
        doubt -= cv2.resize(result.confidence, (columns, rows), interpolation=cv2.INTER_AREA) / 255
    has_depth = frame.depth is not None
    return Candidate(np.concatenate(patches), doubt.ravel(), sharpness(frame.rgb), has_depth)


def _write(folder: Path, ranked: Iterable[tuple[int, Frame]], model: Segmenter | None) -> list[str]:
    names: dict[int, str] = {}
    tiles, masks = {}, folder / "masks"
    for rank, frame in ranked:
        # Bags that were recorded in simulated time can share stamps.
        name = f"{frame.name}_{rank}" if frame.name in names.values() else frame.name
        names[rank] = name
        write_image(folder / "images" / f"{name}.png", frame.rgb)
        if frame.depth is not None:
            write_image(folder / "depth" / f"{name}.png", to_millimetres(frame.depth))
        shown = frame.rgb
        if model:
            result = model.segment(frame)
            write_image(masks / f"{name}.png", result.labels)
            shown = result.overlay(0.35)
        tiles[rank] = thumbnail(shown, f"{rank + 1}  {name}")
    write_image(folder / CONTACT_SHEET, contact_sheet([tiles[rank] for rank in sorted(tiles)]))
    if model:  # only in the archive, so that no draft is trained on unseen
        write_cvat_archive(folder / DRAFT_FILE, masks, model.classes)
        shutil.rmtree(masks)
    return [names[rank] for rank in sorted(names)]

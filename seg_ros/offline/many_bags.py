"""Scoring or labelling many bags. A rerun skips finished ones, and a broken one fails alone."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

import seg_ros
from seg_ros.console import console
from seg_ros.errors import SegRosError
from seg_ros.evaluation.tally import Tally
from seg_ros.files import cache_folder, fingerprint, write_atomically
from seg_ros.offline.evaluating import Evaluation
from seg_ros.offline.labelling import Labelled, Labelling
from seg_ros.offline.workers import Job, Workers
from seg_ros.parameters import Parameters
from seg_ros.runtime.cpu import fast_precisions, has_openvino
from seg_ros.runtime.selection import has_nvidia_gpu
from seg_ros.sources.bags.finding import bag_name
from seg_ros.sources.bags.recording import Selection
from seg_ros.sources.masks import find_class_list

Failures = dict[str, str]
OUTPUT_SUFFIXES = {"images": "", "video": ".mp4", "bag": ""}


def evaluate_bags(
    evaluation: Evaluation, bags: Sequence[Path], workers: Workers
) -> tuple[list[Tally], Failures]:
    settings = [_describe(evaluation.models, evaluation.selection), evaluation.renames]
    saved = {
        bag: cache_folder("scores") / _digest(bag, settings, evaluation.detailed, workers.address)
        for bag in bags
    }
    portable = replace(
        evaluation,
        models=[_portable(each, workers) for each in evaluation.models],
        selection=_portable_selection(evaluation.selection),
    )
    jobs: dict[Path, Job] = {
        bag: partial(_score, portable, bag.absolute()) for bag in bags if not saved[bag].exists()
    }
    _say_skipped(len(bags) - len(jobs))
    failures = {}
    for bag, outcome in workers.run(jobs):
        if isinstance(outcome, SegRosError):
            failures[str(bag)] = str(outcome)
        else:
            write_atomically(saved[bag], outcome)
        console.print(f"{bag}: {'failed' if str(bag) in failures else 'scored'}.")
    tallies = [Tally.decode(path.read_bytes()) for path in saved.values() if path.exists()]
    if not tallies:
        raise _all_in_one(failures)
    return tallies, failures


def label_bags(labelling: Labelling, bags: Sequence[Path], folder: Path, workers: Workers) -> None:
    """Each bag's output has its name, and appears in `folder` only when it is complete."""
    outputs = {bag: folder / (bag_name(bag) + OUTPUT_SUFFIXES[labelling.format]) for bag in bags}
    if len(set(outputs.values())) < len(bags):
        raise SegRosError("Two of the bags have the same name. Label them into separate folders.")
    settings = [
        _describe([labelling.settings], labelling.selection),
        labelling.format,
        labelling.views,
    ]
    digests = {bag: _digest(bag, settings) for bag in bags}
    marks = {bag: folder / ".finished" / output.name for bag, output in outputs.items()}
    todo = [
        bag
        for bag in bags
        if not (outputs[bag].exists() and marks[bag].exists())
        or marks[bag].read_text() != digests[bag]
    ]
    for bag in todo:
        # Only what an earlier run made is ever replaced, so no input can be.
        if outputs[bag].exists() and not (labelling.overwrite and marks[bag].exists()):
            hint = "from other settings. Add --overwrite" if marks[bag].exists() else "already"
            raise SegRosError(f"{outputs[bag]} exists {hint}. Or choose another output.")
    _say_skipped(len(bags) - len(todo))
    folder.mkdir(parents=True, exist_ok=True)
    portable, failures = replace(labelling, settings=_portable(labelling.settings, workers)), {}
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.absolute()) as hidden:
        staged = {bag: Path(hidden, str(n), outputs[bag].name) for n, bag in enumerate(todo)}
        jobs: dict[Path, Job] = {
            b: partial(_label, portable, b.absolute(), staged[b]) for b in todo
        }
        for bag, outcome in workers.run(jobs):
            if isinstance(outcome, SegRosError):
                failures[str(bag)] = str(outcome)
                continue
            write_atomically(marks[bag], b"")
            if outputs[bag].exists():
                outputs[bag].rename(staged[bag].with_name(".replaced"))
            staged[bag].rename(outputs[bag])
            write_atomically(marks[bag], digests[bag].encode())
            shutil.rmtree(staged[bag].parent)
            print(msgspec.json.decode(outcome, type=Labelled).describe(outputs[bag]))
    if failures:
        raise _all_in_one(failures)


def _all_in_one(failures: Failures) -> SegRosError:
    return SegRosError("\n".join(f"{bag} failed. {why}" for bag, why in failures.items()))


def _score(evaluation: Evaluation, bag: Path) -> bytes:
    return evaluation.of_bag(bag).encode()


def _label(labelling: Labelling, bag: Path, output: Path) -> bytes:
    shutil.rmtree(output.parent, ignore_errors=True)  # what a worker that died has left
    done = labelling.of_bag(bag, output)
    if not done.frames:
        raise SegRosError(f"None of its {done.skipped} frames can be decoded.")
    return msgspec.json.encode(done)


def _say_skipped(count: int) -> None:
    if count:
        console.print(f"Skipping {count} bags that were finished with the same model and settings.")


def _absolute(name_or_path: str) -> str:
    """A worker has another current folder."""
    path = Path(name_or_path).expanduser()
    return str(path.absolute()) if name_or_path and path.exists() else name_or_path


def _portable(settings: Parameters, workers: Workers) -> Parameters:
    threads = settings.threads or workers.threads_each
    return msgspec.structs.replace(settings, model=settings.portable_model(), threads=threads)


def _portable_selection(chosen: Selection) -> Selection:
    labels, classes = _absolute(chosen.labels), _absolute(chosen.classes)
    return msgspec.structs.replace(chosen, labels=labels, classes=classes)


def _describe(models: Sequence[Parameters], chosen: Selection) -> list[Any]:
    """Everything but the bag that a result depends on."""
    files = [Path(name).expanduser() for name in (chosen.labels, chosen.classes) if name]
    if chosen.labels and (class_list := find_class_list(files[0].absolute().parent)):
        files.append(class_list)
    code = sorted(Path(seg_ros.__file__).parent.rglob("*.py"))
    return [
        [(each, each.model_fingerprint()) for each in models],
        chosen,
        [fingerprint(path) for path in (*files, *code) if path.exists()],
        (fast_precisions(), has_openvino(), has_nvidia_gpu()),
    ]


def _digest(bag: Path, *settings: Any) -> str:
    return hashlib.sha256(msgspec.json.encode([fingerprint(bag), settings])).hexdigest()[:32]

"""Everything behind the page, from its opening to its closing."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seg_ros.errors import SegRosError
from seg_ros.labelling.saving.class_table import ClassTable
from seg_ros.labelling.saving.label_folder import LabelFolder
from seg_ros.labelling.tool.background import Background
from seg_ros.labelling.tool.player import Player
from seg_ros.labelling.tool.session import Session
from seg_ros.labelling.tool.training_run import TrainingRun
from seg_ros.models.class_list import name_key
from seg_ros.models.ground import ground_among
from seg_ros.sources.sampling import Footage
from seg_ros.sources.timeline import Timeline
from seg_ros.support.claims import claim


@dataclass(frozen=True)
class Workbench:
    """The parts that requests reach."""

    session: Session
    background: Background
    training: TrainingRun
    player: Player

    def train(self) -> None:
        with self.session.lock:
            if obstacle := self._why_not_train():
                raise SegRosError(obstacle)
            self.session.folder.add_missing_masks()
            self.training.start(self.session.folder.revision)

    def state(self) -> dict[str, Any]:
        """All that the page shows, apart from pictures. It fetches those whose revision is new."""
        session, suggestions = self.session, self.background.suggestions
        with session.lock:
            folder, painted = session.folder, self._painted_classes()
            classes = [
                {
                    "name": each.name,
                    "colour": f"#{bytes(each.colour).hex()}",
                    "ground": each.name in folder.table.ground,
                    "painted": number in painted,
                }
                for number, each in enumerate(folder.table.classes)
            ]
            shown = ("number", "name", "position", "listed", "painted", "revision", "problem")
            frames = [
                {key: getattr(frame, key) for key in shown} | {"ready": frame.features is not None}
                for frame in session.frames
            ]
            return {
                "time": time.monotonic(),
                "folder": str(folder.layout.root),
                "classes": classes,
                "frames": frames,
                "fit": session.fit_revision,
                "can_undo": bool(folder.undoable),
                "can_redo": bool(folder.redoable),
                "footage": {"length": session.timeline.length, "rate": session.timeline.rate},
                "looked": [suggestions.total - len(suggestions.waiting), suggestions.total],
                "problem": self.background.problem,
                "why_not_train": self._why_not_train(),
                "training": self.training.report(),
            }

    def _painted_classes(self) -> set[int]:
        known = (frame.evidence for frame in self.session.frames)
        return {number for evidence in known if evidence for number in evidence.by_class}

    def _why_not_train(self) -> str:
        table, painted = self.session.folder.table, [f for f in self.session.frames if f.painted]
        all_are_known = all(frame.features is not None for frame in painted)
        if all_are_known and len(self._painted_classes()) < 2:
            return "Paint at least two classes first."
        if len(painted) < 2:
            return "Paint at least two frames first."
        if not table.ground and (usual := ground_among(table.names)):
            return f"With no class marked as ground, '{usual[0]}' would be. Mark one, or rename it."
        return ""


@contextmanager
def open_workbench(
    footage: Footage, root: Path, classes: Sequence[str], sampled: int, training: Sequence[str]
) -> Iterator[Workbench]:
    """`training` are the arguments of `seg_ros train`, whose recipe takes `sampled` frames."""
    with ExitStack() as parts:
        timeline = parts.enter_context(closing(Timeline(footage)))
        parts.enter_context(claim(root, is_folder=True))
        folder = LabelFolder(root)
        session = Session(folder, timeline)
        if not session.start_with_one_of(timeline.spread(sampled)):
            raise SegRosError(f"{footage.path} has no usable frame: all are unreadable or blank.")
        folder.change_classes(_with_classes(folder.table, classes))
        folder.undoable.clear()
        if folder.layout.has_validation:
            training = [training[0], "learn_validation=false", *training[1:]]
        run = parts.enter_context(closing(TrainingRun(root, training)))
        background = Background(session, sampled, lambda: run.is_running)
        parts.enter_context(closing(background))
        yield Workbench(session, background, run, Player(timeline))


def _with_classes(table: ClassTable, names: Sequence[str]) -> ClassTable:
    for name in names:
        if name_key(name) not in map(name_key, table.names):
            table = table.with_class(name)
    return table

import json
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seg_ros.cli import options
from seg_ros.cli.options import GroundClasses, names_in
from seg_ros.errors import SegRosError
from seg_ros.labelling.file_names import GROUND_FILE
from seg_ros.support.memory import keep_freed_memory


def _without_folders(setting: str) -> str:
    key, _, value = setting.partition("=")
    is_path = key in ("start_from", "backbone_from", "teacher.model", "teacher.recipe")
    return f"{key}={Path(value).name}" if is_path else setting


def train(
    recipe: Annotated[str, Argument(help="A shipped recipe's name, or a YAML file.")],
    root: options.Root,
    output: options.NewModel,
    settings: Annotated[list[str] | None, Argument(help="key=value, such as steps=2000.")] = None,
    unlabelled: Annotated[
        Path | None, Option(help="Bags, a video or images, which a teacher labels for the model.")
    ] = None,
    *,
    bag_options: options.BagOptions,
    ground_classes: GroundClasses = "",
    overwrite: options.Overwrite = False,
    progress_every: Annotated[
        float, Option(min=0.1, max=3600, help="In a log file, the seconds between progress lines.")
    ] = 20,
) -> None:
    """Train a model. Repeat the command to resume after a stop."""
    from seg_ros.support.console import progress_lines
    from seg_ros.training.recipe import load_recipe

    settings = settings or []
    ground = names_in(ground_classes)
    if not ground and not load_recipe(recipe, settings).ground_classes:
        ground = _marked_as_ground(root)
    if ground:
        settings = [*settings, f"ground_classes={json.dumps(ground, ensure_ascii=False)}"]
    loaded = load_recipe(recipe, settings)
    options.need_train_extra("Training")
    footage = None
    if unlabelled:
        footage = options.footage(
            options.settings(None), unlabelled, loaded.depth_scale, bag_options
        )
    elif bag_options != options.BagOptions():
        raise SegRosError("A bag's topics and times go with --unlabelled BAG.")

    # The model's card keeps the command, less the paths of this machine.
    words = ["seg_ros", "train", Path(recipe).name, "--root", "DIR", "-o", output.resolve().name]
    if unlabelled:
        words += ["--unlabelled", "FOOTAGE"]
    command = shlex.join([*words, *map(_without_folders, settings)])
    with progress_lines(progress_every):
        from seg_ros.models.folder import open_model
        from seg_ros.training.processes import join_processes
        from seg_ros.training.stages import runs
        from seg_ros.workflows.train_review import closing_words

        keep_freed_memory(megabytes=2000)
        with join_processes() as processes:
            runs.train(loaded, root, output, command, overwrite, processes, footage)
        if not processes.is_first:
            return
        model = open_model(output.absolute())
        last = runs.runs_of(loaded, output, footage)[-1]
        for line in closing_words(last.recipe, root, model.path, last.footage):
            print(line, flush=True)
    launch = "rgbd" if model.card.uses_depth else "realtime"
    argument = shlex.quote(f"model:={model.path}")
    print(f"Done. Run it with: ros2 launch seg_ros {launch}.launch.py {argument}")


def _marked_as_ground(root: Path) -> list[str]:
    from seg_ros.support.typed_yaml import read_lines

    path = root / GROUND_FILE
    return [name for _, name in read_lines(path)] if path.is_file() else []

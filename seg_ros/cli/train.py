import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument

from seg_ros.cli import options
from seg_ros.errors import SegRosError
from seg_ros.memory import keep_freed_memory


def train(
    recipe: Annotated[str, Argument(help="A shipped recipe's name, or a YAML file.")],
    root: options.Root,
    output: options.NewModel,
    settings: Annotated[list[str] | None, Argument(help="key=value, such as steps=2000.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a model. Repeat the command to resume after a stop."""
    from seg_ros.models.folder import open_model
    from seg_ros.training.recipe import load_recipe

    loaded = load_recipe(recipe, settings or [])
    if not all(map(find_spec, ("torch", "onnxscript", "safetensors", "timm", "tensorboard"))):
        raise SegRosError("Training needs the 'train' extra: in a clone, pip install '.[train]'.")
    from seg_ros.training import run
    from seg_ros.training.processes import join_processes

    keep_freed_memory(megabytes=2000)

    # The model's card keeps the command, less the paths of this machine.
    words = ["seg_ros", "train", Path(recipe).name, "--root", "DIR", "-o", output.resolve().name]
    command = shlex.join([*words, *(settings or [])])
    with join_processes() as processes:
        run.train(loaded, root, output, command, overwrite, processes)
    if processes.is_first:
        launch = "rgbd" if open_model(output.absolute()).card.uses_depth else "realtime"
        argument = shlex.quote(f"model:={output.absolute()}")
        print(f"Done. Run it with: ros2 launch seg_ros {launch}.launch.py {argument}")

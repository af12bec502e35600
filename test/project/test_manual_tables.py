"""The manual's tables, against the code that they describe."""

import ast
import re
import runpy
from operator import attrgetter

import msgspec
import pytest
import typer.main
import yaml
from manual import PAGES, quoted, table_in, tables_of
from support import ROOT

from seg_ros.cli.main import app
from seg_ros.datasets.registry import DATASETS
from seg_ros.models.folder import open_model
from seg_ros.parameters import descriptions
from seg_ros.training.recipe import SHIPPED_RECIPES, Recipe, load_recipe

COMMANDS = typer.main.get_command(app).commands


def names_in(page, heading):
    return {name for row in table_in(page, heading) for name in quoted(row[0])}


def test_the_topics_and_their_types():
    pytest.importorskip("rclpy")
    from seg_ros.ros.node.outputs import PER_FRAME_TOPICS

    types = {f"~/{name}": kind.__name__ for name, kind in PER_FRAME_TOPICS.items()}
    types |= {"~/label_info": "vision_msgs/LabelInfo", "~/legend": "Image"}
    types |= {"/diagnostics": "DiagnosticArray"}
    rows = table_in("node.md", "| topic | type")
    listed = [zip(quoted(row[0]), quoted(row[1]), strict=False) for row in rows]
    assert dict(pair for pairs in listed for pair in pairs) == types


def test_the_launch_files_and_their_arguments():
    pytest.importorskip("rclpy")
    from seg_ros.ros.launch.replay import REPLAY_ARGUMENTS
    from seg_ros.ros.players.replay_settings import ReplaySettings

    files = {path.name for path in (ROOT / "launch").glob("*.launch.py")}
    assert names_in("node.md", "| launch file") == files
    demo = runpy.run_path(str(ROOT / "launch" / "demo.launch.py"))["ARGUMENTS"]
    assert names_in("node.md", "| name | meaning") == demo.keys() - descriptions().keys()
    assert names_in("bags.md", "| argument") == REPLAY_ARGUMENTS.keys()
    for name, default, _ in table_in("bags.md", "| argument"):
        if default:
            usual = getattr(ReplaySettings(bag=""), name.strip("`"))
            assert yaml.safe_load(default.strip("`")) == usual, name


def test_every_command_is_listed():
    listed = {name.split()[0] for name in names_in("command-line.md", "| command")}
    assert listed == COMMANDS.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_options_in_tables_exist(page):
    commands = [*COMMANDS.values(), *COMMANDS["bag"].commands.values()]
    options = {name for command in commands for each in command.params for name in each.opts}
    for _, rows in tables_of(page.read_text()):
        assert set(re.findall(r"`(--[\w-]+)", " ".join(row[0] for row in rows))) <= options


def test_the_recipe_keys_and_their_defaults():
    usual = Recipe(network=None, dataset="", input_size=(16, 16))
    text = (ROOT / "docs" / "training.md").read_text()
    listed = set()
    for head, rows in tables_of(text):
        for keys, defaults, _ in rows if head.startswith("| key | default") else []:
            listed |= {*quoted(keys)}
            if defaults:
                values = msgspec.json.encode([attrgetter(key)(usual) for key in quoted(keys)])
                written = yaml.safe_load(f"[{defaults.replace('`', '')}]")
                assert written == msgspec.json.decode(values), keys
    assert {key.split(".")[0] for key in listed} == {*Recipe.__struct_fields__}
    for group in ("augmentation", "loss", "teacher"):
        assert {f"{group}.{key}" for key in getattr(usual, group).__struct_fields__} <= listed


def test_the_shipped_recipes_and_data_sets():
    named = {name for row in table_in("training.md", "| shipped recipe") for name in quoted(row[0])}
    recipes = [load_recipe(name) for name in named - {"_paper"}]
    teachers = {run.teacher.recipe for first in recipes for run in (first, *first.then)}
    shipped = {path.stem for path in SHIPPED_RECIPES.glob("*.yaml") if "_paper" not in path.stem}
    assert shipped - named - teachers <= {"class_centre_folder"}  # the teacher by default
    assert names_in("training.md", "| name | what") == DATASETS.keys()


def test_the_extras():
    setup = ast.walk(ast.parse((ROOT / "setup.py").read_text()))
    extras = next(node.value for node in setup if getattr(node, "arg", "") == "extras_require")
    text = (ROOT / "docs" / "install.md").read_text()
    installed = set(re.findall(r'pip install "\.\[(\w+)\]"', text))
    assert installed <= {key.value for key in extras.keys} <= {*installed, *quoted(text), "test"}


def test_each_paper_has_a_shipped_model_of_its_network():
    rows = table_in("papers.md", "| our file")
    assert len(rows) == 5
    for file, model, *_ in rows:
        assert f"/{open_model(model.strip('`')).card.network.name}.py)" in file

"""A recipe with `then` has several runs, and a teacher's labels serve its next student too."""

import numpy as np
import pytest
from support import train

pytest.importorskip("torch")

from seg_ros import Segmenter
from seg_ros.errors import SegRosError
from seg_ros.imaging.frame import UNLABELLED, Size
from seg_ros.imaging.image_files import write_image
from seg_ros.models.folder import open_model, shipped_models
from seg_ros.networks.weights import weights_of
from seg_ros.runtime.backends.cpu import CpuBackend
from seg_ros.synthetic.scenes import street_frame
from seg_ros.training.monitor import Monitor
from seg_ros.training.recipe import load_recipe
from seg_ros.training.stages.runs import runs_of
from seg_ros.training.teaching.unlabelled import UnlabelledFrames

TWO_RUNS = """
network: {name: dscm, arguments: {widths: [4, 6, 8], blocks: [0, 0, 0]}}
dataset: folder
input_size: [128, 96]
steps: 2
int8: false
score_precisions: false
temperature: 1
loss: {dice: 0.1, class_balance: 0.5}
then:
  - {steps: 1, learning_rate: 1e-9, seed: 5, loss: {dice: 0}}
"""


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "two.yaml").write_text(TWO_RUNS)
    return str(tmp_path / "two.yaml")


def test_a_later_run_gives_only_what_differs_and_an_override_reaches_all(recipe):
    first = load_recipe(recipe, ["seed=9"])
    (later,) = first.then
    assert (first.steps, first.loss.dice, first.seed) == (2, 0.1, 9)
    assert (later.steps, later.loss.dice, later.loss.class_balance, later.seed) == (1, 0, 0.5, 9)
    assert not load_recipe(recipe, ["then=[]"]).then


@pytest.mark.parametrize(
    ("then", "cause"),
    [
        ("[3]", "must be settings"),
        ("[{start_from: dscm_camvid}]", "none of start_from"),
        ("[{step: 3}]", "'step'"),
        ("[{steps: 0}]", r"then\[0\].steps"),
        ("{steps: 3}", "Expected `array`"),
    ],
)
def test_a_wrong_later_run_is_named(recipe, then, cause):
    with pytest.raises(SegRosError, match=cause):
        load_recipe(recipe, [f"then={then}"])


def test_runs_share_a_teacher_and_only_some_take_the_footage(tmp_path):
    runs = runs_of(load_recipe("lite_fpn_camvid"), tmp_path, "footage")
    assert runs[1].recipe.teacher.model == str(tmp_path / "run_1" / "teacher")
    assert not runs[-1].recipe.teacher.model
    assert [run.footage for run in runs] == [None, None, None, "footage"]


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_is_what_the_recipe_of_its_name_trains(name):
    card, recipe = open_model(name).card, load_recipe(name)
    assert (recipe.network, recipe.input_size) == (card.network, card.input_size)
    plain = f"seg_ros train {name} --root DIR -o {name}"
    assert card.command in (plain, f"{plain} --unlabelled FOOTAGE")
    assert open_model(name).has_int8 == recipe.int8
    if recipe.int8:
        assert not open_model(name).int8_ranges().keys() & recipe.float_activations


@pytest.mark.parametrize("name", shipped_models())
def test_on_your_own_data_a_shipped_recipe_takes_unlabelled_frames(name):
    assert load_recipe(name, ["dataset=folder"]).unlabelled.frames > 0


@pytest.mark.slow
def test_a_recipe_keeps_the_activations_that_it_names_in_floats(rooms, tmp_path, capsys):
    settings = ["steps=1", "score_precisions=false", "float_activations=[relu_4, rleu_3]"]
    train("dscm_folder", rooms, tmp_path / "model", *settings)
    assert "names rleu_3, which int8.json does not have" in capsys.readouterr().err
    ranges = open_model(tmp_path / "model").int8_ranges()
    assert "relu_4" in open_model("dscm_camvid").int8_ranges().keys() - ranges.keys()
    assert "relu_6" in ranges


@pytest.mark.slow
def test_a_run_goes_on_from_the_last_and_resumes(recipe, rooms, tmp_path, monkeypatch, capsys):
    output, validate = tmp_path / "model", Monitor.validate
    with monkeypatch.context() as patch:
        patch.setattr(Monitor, "validate", lambda m, step, n: validate(m, step // (step - 1), n))
        with pytest.raises(ZeroDivisionError):  # at the second run's only step
            train(recipe, rooms, output)
    with pytest.raises(SegRosError, match="its later runs had other settings"):
        train(recipe, rooms, output, "then=[{steps: 3}]")
    capsys.readouterr()
    train(recipe, rooms, output)
    printed = capsys.readouterr().err
    assert "Run 1 of 2" not in printed
    assert "Resuming at step 1" in printed
    first, last = (weights_of(open_model(folder)) for folder in (output / "run_1", output))
    kernels = [name for name, values in last.items() if values.ndim == 4]
    assert kernels
    assert all((first[name] - last[name]).abs().max() < 1e-3 for name in kernels)
    assert not (output / "runs.safetensors").exists()
    with pytest.raises(SegRosError, match="already exists"):
        train(recipe, rooms, output)


def test_a_teacher_labels_a_frame_once_and_leaves_out_what_it_doubts(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    teacher, segment, calls = open_model("dscm_camvid"), Segmenter.segment, []
    monkeypatch.setattr(Segmenter, "segment", lambda *given: calls.append(1) or segment(*given))

    def mask(student, seed, min_confidence):
        frames = UnlabelledFrames(tmp_path / student)
        write_image(frames.folder / "images" / "0.jpg", street_frame(seed, 0, Size(160, 120)).rgb)
        frames.label(teacher, teacher.card.class_names, min_confidence)
        return frames.samples()[0].labels()

    whole, sure = mask("a", 0, 0), mask("b", 0, 0.9)
    assert len(calls) == 1
    assert not (whole == UNLABELLED).any()
    assert 0.01 < np.mean(sure == UNLABELLED) < 0.9
    assert np.array_equal(sure[sure != UNLABELLED], whole[sure != UNLABELLED])
    assert not np.array_equal(mask("c", 1, 0), whole)


def test_photos_of_many_shapes_are_labelled_without_compiling_for_each(tmp_path, monkeypatch):
    teacher, frames = open_model("dscm_camvid"), UnlabelledFrames(tmp_path)
    truths = [street_frame(0, 0, Size(width, 240)) for width in (420, 240, 360, 300)]
    for number, frame in enumerate(truths):
        write_image(tmp_path / "images" / f"{number}.jpg", frame.rgb)
    monkeypatch.delattr(CpuBackend, "compile")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    frames.label(teacher, teacher.card.class_names, 0)
    for sample, frame in zip(frames.samples(), truths, strict=True):
        assert np.mean(sample.labels() == frame.true_labels) > 0.85

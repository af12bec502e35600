import environment
import pytest
from run import needed_groups


def test_a_step_is_repeated_until_it_finishes_and_when_its_inputs_change(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "STAMPS", tmp_path)
    pins, runs = tmp_path / "pins.txt", []

    def step(content, action=lambda: runs.append("done")):
        pins.write_text(content)
        environment.once("step", [pins], action)

    step("a")
    step("a")
    assert len(runs) == 1
    with pytest.raises(ZeroDivisionError):
        step("b", lambda: 1 / 0)
    step("a")  # the failed step may have changed what the first one made
    assert len(runs) == 2


@pytest.mark.parametrize(
    ("line", "with_torch"),
    [
        ("demo", False),
        ("seg_ros evaluate --dataset camvid --split train", False),
        ("seg_ros export dscm_camvid -o a.onnx", False),
        ("python -m seg_ros train dscm_camvid_short", True),
        ("demo backend:=torch", True),
        ("seg_ros import owner/name -o model", True),
        ("seg_ros import net.onnx -o model", False),
        ("seg_ros label drive -o my_data", True),
    ],
)
def test_torch_is_installed_only_when_it_is_needed(line, with_torch):
    assert ("train" in needed_groups(line.split())) == with_torch

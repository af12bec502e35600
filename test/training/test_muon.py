import pytest

torch = pytest.importorskip("torch")

from seg_ros.training.optimization.muon import Muon


@pytest.mark.parametrize("shape", [(32, 96), (80, 40)])
def test_it_steps_as_torch_s_own_does(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = start.clone(), start.clone()
    settings = {"lr": 0.01, "weight_decay": 0.1}
    optimizers = [
        Muon([{"params": [ours], **settings}]),
        torch.optim.Muon([theirs], adjust_lr_fn="match_rms_adamw", **settings),
    ]
    for _ in range(4):
        ours.grad = torch.randn(shape)
        theirs.grad = ours.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()
    assert torch.equal(*(each.state_dict()["state"][0]["momentum_buffer"] for each in optimizers))


@pytest.mark.parametrize("padded", [False, True])
def test_stacked_matrices_step_as_each_would_alone(padded):
    torch.manual_seed(0)
    shapes = (32, 48), (48, 32), (32, 48), (40, 40), (96, 33), (130, 140), (150, 129)
    alone = [torch.randn(shape) for shape in shapes]
    together, start = ([each.clone() for each in alone] for _ in range(2))
    for number, (one, other) in enumerate(zip(alone, together, strict=True)):
        one.grad = other.grad = torch.randn_like(one) * 10**number
    for matrices in (together, *([each] for each in alone)):
        Muon([{"params": matrices, "lr": 0.01, "weight_decay": 0.1}], padded).step()
    for one, other, before in zip(alone, together, start, strict=True):
        assert (one - other).norm() < 0.03 * (one - before).norm()

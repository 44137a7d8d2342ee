"""The open recipe: optimisers, schedules and augmentation."""

import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from gait.config.settings import EncoderTraining
from gait.stages.encoders import schedule_of
from gait.training.augmentation import MOST_IDENTITIES, augment, draw_builds
from gait.training.optimisers import MUON_RATE, Optimiser, orthogonalised

UNCHANGED = dict.fromkeys(["rotate", "zoom", "shift", "erase"], 0)


@pytest.mark.parametrize("name", ["sgd", "adam", "adamw"])
def test_each_optimiser_steps_as_torchs_own(name):
    ours, theirs = (torch.nn.Linear(3, 1) for _ in range(2))
    theirs.load_state_dict(ours.state_dict())
    kind = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam, "adamw": torch.optim.AdamW}[name]
    momentum = {"momentum": 0.8} if name == "sgd" else {"betas": (0.8, 0.999)}
    plain = kind(theirs.parameters(), 0.1, weight_decay=0.2, **momentum)
    for layer, optimiser in (
        (ours, Optimiser(name, 0.2, 0.8).build(ours, torch.tensor(0.1))),
        (theirs, plain),
    ):
        for _ in range(4):
            optimiser.zero_grad()
            layer(torch.ones(3)).square().backward()
            optimiser.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_steps_fall_at_their_batches_or_shares():
    settings = EncoderTraining(
        batches=250, schedule="steps", milestones=[0.4, 200], warm_up=0, learning_rate=1
    )
    schedule = schedule_of(settings)
    assert [schedule.rate(n) for n in (0, 99, 100, 199, 200)] == pytest.approx(
        [1, 1, 0.1, 0.1, 0.01]
    )
    assert schedule.total == 250 <= schedule.epochs * schedule.batches


@pytest.mark.parametrize("change", ["rotate", "zoom", "shift", "erase", "coats", "bags", None])
def test_each_augmentation_works_alone_and_alike_on_all_frames(change):
    torch.manual_seed(0)
    walks = torch.rand(40, 1, 1, 32, 22).expand(-1, 3, -1, -1, -1).contiguous()
    chances = UNCHANGED | ({change: 1} if change else {})
    changed = augment(walks, EncoderTraining(**chances))
    assert torch.equal(changed[:, 0], changed[:, 2])
    assert ((changed - walks).abs().max() > 0.1) == bool(change)


@given(st.integers(1, 20), st.integers(4, 9), st.booleans(), st.sampled_from([1e-6, 1.0, 1e4]))
def test_orthogonalising_keeps_the_directions_and_evens_out_their_sizes(short, times, tall, size):
    torch.manual_seed(0)
    matrix = size * torch.randn(short, 4 * times * short)
    matrix = matrix.T if tall else matrix
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    sizes = left.T @ orthogonalised(matrix) @ right.T
    assert 0.65 < sizes.diag().min() <= sizes.diag().max() < 1.25
    assert (sizes - sizes.diag().diag()).abs().max() < 1e-3


def two_layers():
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(1, 6, 3), nn.Conv2d(6, 4, 3))
    return network.to(memory_format=torch.channels_last), torch.randn(8, 1, 7, 7)


def test_muon_steps_the_inner_kernels_as_torchs_own_and_the_rest_as_adamw():
    network, pictures = two_layers()
    kernel, first = (nn.Parameter(network[n].weight.detach().flatten(1).clone()) for n in (1, 0))
    ours = Optimiser("muon", 0.5, 0.8).build(network, torch.tensor(0.01))
    theirs = (
        torch.optim.Muon([kernel], 0.01 * MUON_RATE, 0.5, 0.8),
        torch.optim.AdamW([first], 0.01, (0.8, 0.999), weight_decay=0.5),
    )
    for _ in range(4):
        ours.zero_grad()
        network(pictures).square().mean().backward()
        kernel.grad, first.grad = (network[n].weight.grad.flatten(1).clone() for n in (1, 0))
        for optimiser in (ours, *theirs):
            optimiser.step()
    # Torch's iterates in bf16.
    torch.testing.assert_close(network[1].weight.flatten(1), kernel, atol=3e-3, rtol=0)
    torch.testing.assert_close(network[0].weight.flatten(1), first)


def test_muon_follows_fp16s_scale_and_skips_an_overflow():
    plain, pictures = two_layers()
    scaled, scaler = copy.deepcopy(plain), torch.amp.GradScaler("cpu", growth_interval=1)
    for network, factors, scale in (
        (plain, (1, 1, 1), torch.amp.GradScaler("cpu", enabled=False)),
        (scaled, (torch.inf, 1, 1, 1), scaler),
    ):
        optimiser = Optimiser("muon", 0.5).build(network, torch.tensor(0.01))
        for factor in factors:
            optimiser.zero_grad()
            scale.scale(factor * network(pictures).square().mean()).backward()
            scale.step(optimiser)
            scale.update()
    torch.testing.assert_close(scaled.state_dict(), plain.state_dict())


def test_a_build_is_slight_and_the_same_from_every_view():
    torch.manual_seed(0)
    builds, pictures = draw_builds(3, 4, 64), torch.rand(1, 1, 64, 44).expand(12, -1, -1, -1)
    settings = EncoderTraining(**UNCHANGED)
    rebuilt = augment(pictures, settings, builds)
    torch.testing.assert_close(rebuilt[:3], pictures[:3], atol=1e-4, rtol=0)
    assert torch.pdist(rebuilt[2:].flatten(1)).min() > 1
    mirrored = augment(pictures.flip(-1), settings, builds)
    torch.testing.assert_close(mirrored.flip(-1), rebuilt, atol=1e-4, rtol=0)
    assert builds[:, 0].abs().max() < 0.1 and (builds[:, 1] - 1).abs().max() < 0.2


def test_many_real_subjects_leave_no_room_for_made_up_ones():
    assert len(draw_builds(MOST_IDENTITIES // 3, 8, 32)) == MOST_IDENTITIES // 3 * 3
    assert len(draw_builds(2 * MOST_IDENTITIES, 8, 32)) == 2 * MOST_IDENTITIES

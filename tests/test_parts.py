"""Our models: their networks, their made-up people, and the discriminant."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import gait
from gait.data.store import open_store
from gait.models.clips import ClipsEncoder, trust_in
from gait.models.damping import Damping
from gait.models.parts import PartsEncoder
from gait.recipes.parts import PARTS_GEI, PartsClips, PartsGei
from gait.training.augmentation import augment
from gait.training.device import choose_compute
from gait.training.discriminant import nuisances, refitted
from gait.training.inputs import Walks, feeding_of, inputs_of


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(("height", "parts"), [(32, 16), (64, 32), (128, 32), (144, 36)])
def test_a_part_of_the_gei_sees_its_own_rows_alone(height, parts):
    geis = torch.rand(2, 1, height, height * 11 // 16, requires_grad=True)
    network = PartsEncoder(**PARTS_GEI.arguments(PartsGei(channels=4), *geis.shape[2:])).eval()
    found = network(geis)
    assert found.shape == (2, parts, 128)
    found[:, -1].sum().backward()
    assert geis.grad[..., -1, :].any() and not geis.grad[..., : height // 2, :].any()


@pytest.mark.parametrize(("height", "width", "parts"), [(32, 22, 32), (64, 44, 64), (128, 88, 64)])
def test_clips_are_a_set_whose_mean_is_the_gei(height, width, parts):
    network, clips = ClipsEncoder(height, 4).eval(), torch.rand(2, 5, 3, height, width)
    found = network(clips)
    assert found.shape == (2, parts, 64)
    assert_close(found, network(clips.flip(1)))
    assert_close(found, network(clips, clips.flatten(1, 2).mean(1, keepdim=True)))
    same = torch.isclose(found, network(clips, clips[:, 0, :1])).all(2).all(0)
    assert same.tolist() == [True] * (parts // 2) + [False] * (parts // 2)


def test_a_clip_with_a_broken_mask_does_not_count():
    network, clips = ClipsEncoder(32, 4).eval(), (torch.rand(2, 12, 3, 32, 22) < 0.3).float()
    broken = clips[:, :2].clone()
    broken[:, 0, 1], broken[:, 1, 2, 8:] = 1, 0
    with_them = torch.cat([broken, clips], 1)
    assert trust_in(with_them).round().tolist() == [[0, 0] + [1] * 12] * 2
    assert_close(network(with_them), network(clips), atol=1e-3, rtol=0)


@pytest.mark.parametrize("areas", [(0, 0), (0, 1), (0.1, 1)])
def test_clips_that_all_look_broken_count_alike(areas):
    clips = torch.tensor(areas, dtype=torch.float).view(1, 2, 1, 1, 1).expand(1, 2, 3, 32, 22)
    assert trust_in(clips).tolist() == [[1, 1]]
    assert ClipsEncoder(32, 4).eval()(clips).isfinite().all()


def test_frames_stay_binary_and_move_by_a_part_of_a_pixel_on_average():
    walks = torch.zeros(1000, 1, 1, 32, 22)
    walks[..., 16:, 4:18] = 1
    builds = torch.tensor([0.3 * 2 / 32, 1.0]).view(1, 2, 1, 1).expand(1000, 2, 32, 1)
    moved = augment(walks, PartsClips(coats=False, bags=False), builds)
    assert moved[..., 15, 4:18].mean().item() == pytest.approx(0.3, abs=0.04)
    assert augment(walks, PartsClips(), builds).unique().tolist() == [0, 1]


def people(subjects, walks, turn):
    """Eight features tell them apart, and 24 vary five times as much from walk to walk."""
    labels = torch.arange(subjects).repeat_interleave(walks)
    who = torch.randn(subjects, 8)[labels] + 0.1 * torch.randn(len(labels), 8)
    features = torch.cat([who, 5 * torch.randn(len(labels), 24)], 1) @ turn
    return features - features.mean(0), labels


def rank1(features, labels, layer):
    unit = F.normalize(features @ layer)
    return (labels[(unit @ unit.T).fill_diagonal_(-1).argmax(1)] == labels).float().mean()


def test_the_discriminant_finds_what_tells_new_people_apart():
    turn, poor = torch.linalg.qr(torch.randn(32, 32)).Q, torch.randn(32, 8)
    layer, new = refitted(*people(200, 6, turn), poor), people(30, 3, turn)
    assert rank1(*new, poor) < 0.2 and rank1(*new, layer) > 0.9
    assert layer.norm().item() == pytest.approx(poor.norm().item(), rel=1e-4)


def test_two_subjects_do_not_undo_a_good_layer():
    turn = torch.linalg.qr(torch.randn(32, 32)).Q
    assert rank1(*people(30, 3, turn), refitted(*people(2, 3, turn), turn[:8].T)) > 0.9


@pytest.mark.parametrize("scale", [0, 1])
def test_copied_walks_and_dead_rows_give_a_finite_layer(scale):
    labels = torch.tensor([0, 0, 1, 1])
    features = scale * torch.randn(32) * (labels[:, None] - 0.5)
    assert refitted(features, labels, torch.randn(32, 8)).isfinite().all()


def test_the_strongest_nuisance_is_halved_and_what_tells_people_apart_is_kept():
    turn = torch.linalg.qr(torch.randn(32, 32)).Q
    found = nuisances(*people(200, 6, turn))
    kept = (turn - turn @ found @ found.T).norm(dim=1)
    assert kept[:8].min() > 0.99 and 0.5 <= kept[8:].min() <= kept[8:].max() < 0.6


@pytest.mark.parametrize("scale", [0, 1])
def test_copied_walks_show_no_nuisance(scale):
    labels = torch.arange(2).repeat_interleave(3)
    assert nuisances(scale * torch.randn(2, 32)[labels], labels).abs().max() < 1e-2


def test_damping_waits_for_its_directions_and_keeps_each_parts_scale():
    damping, parts, scales = Damping(32).eval(), torch.randn(3, 4, 8), 1 + torch.rand(3, 4, 1)
    assert_close(damping(parts), parts)
    damping.nuisances.normal_(std=0.03)
    assert not torch.allclose(damping(parts), parts, atol=0.01)
    assert_close(damping(parts * scales), damping(parts) * scales)
    assert damping.train()(parts) is parts


def trained_with_its_walks(run):
    model, store = (
        gait.load_model(run.model("parts_clips")),
        open_store(run.results / "data/own.h5"),
    )
    index = store.of_subjects(tuple(model.card.lineage[0].trained))
    walks = Walks.stored(store, index.index.to_numpy())
    inputs = inputs_of(walks, feeding_of(model.card), choose_compute("fp32"))
    return model.network.encoder, inputs(np.arange(len(index))), index.subject.to_numpy()


def test_a_trained_model_damps_what_varies_between_a_persons_walks(own_run):
    encoder, walks, people = trained_with_its_walks(own_run)

    def scatter():
        found = encoder(walks)
        return sum(found[people == each].var(0).sum() for each in {*people})

    damped = scatter()
    encoder.damping.nuisances.zero_()
    assert 0.25 * scatter() < damped < 0.9 * scatter()


def test_a_trained_model_is_centred_on_its_training_walks(own_run):
    encoder, clips, _ = trained_with_its_walks(own_run)
    features = encoder.features(clips)[0]
    assert (features.mean(0) - encoder.centre).norm() < 0.15 * encoder.centre.norm()

import copy

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from pytorch_metric_learning import distances, losses, reducers

from gait.config.settings import EncoderTraining
from gait.models import convolutions, mobilevit
from gait.models.cnn import GaitCnn
from gait.models.embedder import unit_embedding
from gait.models.layers import Dropout
from gait.models.parts import PartsEncoder
from gait.models.re_embedder import ReEmbedder
from gait.models.transformer import attend
from gait.training.augmentation import augment
from gait.training.device import choose_compute
from gait.training.inference import for_inference
from gait.training.losses import CosineSoftmax, triplet_loss, triplet_totals


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def close(ours, theirs, tolerance=1e-5):
    torch.testing.assert_close(ours, theirs, atol=tolerance, rtol=tolerance)


@given(st.integers(0, 1000), st.integers(1, 3))
def test_the_triplet_loss_and_its_gradient_match_another_library(seed, parts):
    torch.manual_seed(seed)
    embeddings, labels = torch.randn(14, parts, 6, requires_grad=True), torch.randint(4, (14,))
    oracle = losses.TripletMarginLoss(0.2, distance=distances.CosineSimilarity())
    theirs = sum(oracle(part, labels) for part in embeddings.unbind(1)) / parts
    ours = triplet_loss(embeddings, labels, 0.2, 13)
    close(ours, theirs)
    close(*(torch.autograd.grad(loss, embeddings)[0] for loss in (ours, theirs)))
    total, _, count = triplet_totals(embeddings[:, 0], labels, 0.2, 13)
    oracle.reducer = reducers.MeanReducer()
    close(total[0] / count, oracle(embeddings[:, 0], labels))


def test_the_triplet_loss_is_zero_when_nothing_violates_the_margin():
    assert (
        triplet_loss(torch.eye(2).repeat_interleave(2, 0), torch.tensor([0, 0, 1, 1]), 0.2, 1) == 0
    )


def test_the_cosine_softmax_matches_another_library():
    ours = CosineSoftmax(1, 8, 5, scale=16, smoothing=0)
    oracle = losses.NormalizedSoftmaxLoss(5, 8, temperature=1 / 16)
    oracle.W.data = ours.centres.data[0]
    embeddings, labels = torch.randn(12, 8), torch.randint(5, (12,))
    close(ours(embeddings, labels), oracle(ours.norm(embeddings), labels))


def spectral(x, weight):
    return convolutions.spectral_conv(x, convolutions.frequency_response(weight, *x.shape[2:]))


@given(st.integers(4, 17), st.integers(4, 13), st.booleans())
def test_fast_convolutions_give_plain_results_and_gradients(height, width, unfolded):
    channels, fast = (1, convolutions.unfolded_conv) if unfolded else (3, spectral)
    given = [torch.randn(2, channels, height, width), torch.randn(5, channels, 7, 7)]
    given = [tensor.requires_grad_() for tensor in given]
    ours, plain = fast(*given), F.conv2d(*given, padding=3)
    close(ours, plain, 1e-4)
    upstream = torch.randn_like(plain)
    close(*(torch.autograd.grad(result, given, upstream) for result in (ours, plain)), 1e-4)


def test_stage1_in_bf16_has_the_plain_gradient(monkeypatch):
    network, geis = GaitCnn(32, 22, dropout=0), torch.rand(16, 1, 32, 22)

    def gradient(precision):
        with choose_compute(precision).autocast():
            loss = triplet_loss(network(geis), torch.arange(16) // 2, 2.0, 1)
        return torch.cat(
            [part.flatten() for part in torch.autograd.grad(loss, [*network.parameters()])]
        )

    fast = gradient("bf16")
    monkeypatch.setattr(convolutions.Conv7, "forward", torch.nn.Conv2d.forward)
    assert F.cosine_similarity(fast, gradient("fp32"), 0) > 0.97


@pytest.mark.parametrize(
    "make", [lambda: GaitCnn(64, 44), lambda: PartsEncoder(64, 1, "residual", 4)]
)
def test_extraction_gives_the_plain_embeddings(make):
    network, geis = make(), torch.rand(12, 1, 64, 44)
    network(geis)  # moves the batch norms off their start
    plain = torch.cat([unit_embedding(network.eval()(gei[None])) for gei in geis])
    with torch.no_grad():
        close(unit_embedding(for_inference(network, choose_compute("fp32")).cpu()(geis)), plain)


def test_stage1_has_the_papers_shape():
    network = GaitCnn(128, 88)
    shapes = [tuple(block[0].weight.shape) for block in network.blocks]
    assert shapes == [(16, 1, 7, 7), (64, 16, 7, 7), (256, 64, 7, 7)]
    assert network(torch.rand(2, 1, 128, 88)).shape == (2, 128)


def trained_re_embedder():
    network = ReEmbedder(16, 2, 2, 32, 0.5).eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    return network


@pytest.mark.parametrize("views", [1, 2, 3, 14])
def test_fusion_ignores_the_order_of_views(views):
    network, embeddings = trained_re_embedder(), torch.randn(3, views, 16)
    assert torch.equal(network(embeddings), network(embeddings.flip(1)))


@pytest.mark.parametrize("count", [1, 4, 30])
def test_attention_is_torchs(count):
    parts, mask = torch.randn(3, 5, 8, count, 16), torch.rand(5, 1, 1, count) < 0.6
    mask[..., 0] = True
    for hiding in (None, mask):
        close(attend(*parts, hiding), F.scaled_dot_product_attention(*parts, hiding))


def test_masked_views_have_no_effect():
    network, embeddings = trained_re_embedder(), torch.randn(3, 4, 16)
    present = (torch.arange(4) < 2).expand(3, 4)
    close(network(embeddings, present), network(embeddings[:, :2], present[:, :2]))


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    dropped = Dropout(share)(torch.ones(400, 500))
    assert (dropped == 0).float().mean() == pytest.approx(share, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


@given(st.integers(1, 3), st.integers(1, 5), st.integers(1, 4))
def test_folding_undoes_unfolding(batch, rows, columns):
    maps = torch.randn(batch, 3, 2 * rows, 2 * columns)
    tokens = mobilevit.unfold(maps)
    assert torch.equal(tokens[1], maps[0, :, ::2, 1::2].flatten(1).T)
    assert torch.equal(mobilevit.fold(tokens, 2 * rows, 2 * columns), maps)


def test_clips_are_a_set_and_a_dot_product_is_the_mean_cosine():
    network, clips = PartsEncoder(64, 3, "residual", 4).eval(), torch.rand(2, 5, 3, 64, 44)
    parts = network(clips)
    close(parts, network(clips.flip(1)))
    first, second = unit_embedding(parts)
    close(first @ second, F.cosine_similarity(*parts).mean())


def test_augmentation_treats_a_walks_frames_alike():
    walks = torch.rand(1, 1, 1, 64, 44).expand(64, 2, 3, 64, 44).contiguous()
    changed = augment(walks, EncoderTraining(coats=True))
    assert torch.equal(changed[:, 0, 0], changed[:, 1, 2])
    untouched = (changed - walks).abs().flatten(1).amax(1) < 0.01
    assert 3 < untouched.sum() < 32


@pytest.mark.parametrize("channels", [2, 4])
def test_a_narrow_residual_network_gets_the_right_gradients(channels):
    torch.manual_seed(0)
    network, clips = PartsEncoder(32, 3, "residual", channels), torch.rand(16, 2, 3, 32, 22)
    exact = copy.deepcopy(network).double()
    network.to(memory_format=torch.channels_last)(clips).square().mean().backward()
    exact(clips.double()).square().mean().backward()
    for ours, theirs in zip(network.parameters(), exact.parameters(), strict=True):
        assert (ours.grad - theirs.grad).norm() < 0.02 * theirs.grad.norm()

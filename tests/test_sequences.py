"""Models of frames: what they are fed, and using them on arrays and stores."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import DataLoader

import gait
from gait.config.settings import EncoderTraining, Feeding
from gait.data.layouts import own_layout
from gait.data.prepare import Preparation, prepare
from gait.data.simulator import simulate
from gait.models.card import Network, read_card
from gait.stages.encoders import train_encoder
from gait.stages.job import Job
from gait.stages.splitting import Splitting
from gait.training import inputs
from gait.training.device import Compute
from gait.training.inputs import Walks, choose_frames, inputs_of
from gait.training.losses import triplet_loss
from tests import awkward
from tests.running import gait as command
from tests.sources import write_tree

CPU = Compute(torch.device("cpu"), torch.float32)
COUNTING = """
import torch
class Net(torch.nn.Module):
    def __init__(self, rows, columns, width):
        super().__init__()
        self.time = torch.nn.Conv1d(rows * columns, width, 10)
    def forward(self, walks):
        features = self.time(walks.flatten(2).mT).mean(2)
        counted = torch.cat([features, features.new_full((len(walks), 1), walks.shape[1])], 1)
        return counted, {"pull": (self.time.bias - 5).square().mean()}
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder, layout = tmp_path_factory.mktemp("store"), own_layout("{subject}/{view}_{walk}/*.png")
    simulate("own", folder / "walkers", 3, frames=14)
    for frame in sorted((folder / "walkers/walker001/054_1").iterdir())[6:]:
        frame.unlink()
    return prepare(folder / "walkers", folder / "store.h5", Preparation(layout, 32))


@given(st.lists(st.integers(1, 60), min_size=1, max_size=4), st.integers(1, 30), st.integers(0, 9))
def test_frames_come_in_walking_order_from_their_stretch(counts, count, seed):
    for sampling, span in {"consecutive": count, "window": count * 4 // 3, "random": 60}.items():
        feeding = Feeding(inputs="frames", count=count, sampling=sampling)
        for rng in (np.random.default_rng(seed), None):
            chosen = choose_frames(np.array(counts)[:, None], feeding, rng)[..., 0]
            for length, numbers in zip(counts, chosen, strict=True):
                if length <= count:
                    assert numbers.tolist() == [n % length for n in range(count)]
                else:
                    assert (np.diff(numbers) > 0).all() and np.ptp(numbers) < span
                    assert numbers[0] >= 0 and numbers[-1] < length


@pytest.mark.parametrize("sampling", ["consecutive", "window", "random"])
def test_every_frame_is_drawn_in_time(sampling):
    feeding = Feeding(inputs="frames", count=6, sampling=sampling)
    assert {*choose_frames(np.full((300, 1), 20), feeding, np.random.default_rng(0)).flat} == {
        *range(20)
    }


def test_clips_are_consecutive_frames_of_their_own_walk():
    numbers = choose_frames(np.array([[2], [20]]), Feeding(inputs="clips", count=3), None)
    assert numbers.tolist() == [[[0, 1, 1]] * 3, [[3, 4, 5], [9, 10, 11], [15, 16, 17]]]


def test_frames_that_are_too_many_to_hold_stream_alike(store, monkeypatch):
    walks, feeding = Walks.stored(store, np.arange(5, 30)), Feeding(inputs="frames", count=5)
    held = inputs_of(walks, feeding, CPU, hold=True)
    monkeypatch.setattr(inputs, "MOST_BYTES_HELD", 100)
    streamed = inputs_of(walks, feeding, CPU, hold=True)
    assert held._held and not streamed._held
    batches = (each(np.array([7, 0, 7]), np.random.default_rng(0)) for each in (held, streamed))
    assert torch.equal(*batches)


def test_euclidean_triplets_are_the_mean_of_the_terms_that_are_not_zero():
    embeddings = torch.tensor([[0.0, 0], [3, 4], [0, 1], [0, 1]], requires_grad=True)
    loss = triplet_loss(embeddings, torch.tensor([0, 0, 1, 1]), 0.5, 1, "euclidean")
    assert loss.item() == pytest.approx(((5.5 - 1) + (5.5 - 18**0.5)) / 2, abs=1e-4)
    assert torch.autograd.grad(loss, embeddings)[0].isfinite().all()


def test_your_network_trains_on_its_loss_and_is_tested_on_whole_walks(store, tmp_path):
    (tmp_path / "net.py").write_text(COUNTING)
    name, file = f"{tmp_path}/net.py:Net", tmp_path / "model.safetensors"
    arguments = {"height": 32, "width": 22, "frames": 12, "own": {"width": 3}}
    train_encoder(
        Job(),
        store=store.path,
        checkpoint=file,
        model="encoder",
        encoder=name,
        network=Network(architecture="user", arguments=arguments),
        settings=EncoderTraining(batches=20, batch_size=8, learning_rate=0.1, distance="euclidean"),
        further={},
        feeding=Feeding(inputs="frames", count=12),
        splitting=Splitting(rule="gait.data.splits:everyone_trains"),
        seed=0,
        precision="fp32",
        changes=[],
    )
    pull = read_card(file).curves["pull"]
    assert pull[-1][1] < 0.8 * pull[0][1]
    assert not command("embed", file, store.path, tmp_path / "out.npz", "--encoder", name).error
    found = np.load(tmp_path / "out.npz")
    # The walk of 6 frames starts again, up to the 10 that this network needs.
    assert (
        found["embeddings"].shape == (36, 4)
        and found["embeddings"][:, 3].tolist() == [10] + [14] * 35
    )
    assert [str(found[label][0]) for label in ("subject", "walk", "view")] == [
        "walker001",
        "1",
        "54",
    ]


def test_arrays_are_walks(own_run, tmp_path):
    model, masks = gait.load_model(own_run.model("parts_clips")), np.stack(awkward.scene())
    expected = model.embed(write_tree(tmp_path, awkward.files(masks, "walk")) / "walk")
    as_tensor = torch.from_numpy(masks > 0).float()[:, None]
    for walk in (masks, masks > 0, masks.astype(int), list(masks), as_tensor):
        assert np.array_equal(model.embed(walk), expected)
    model = gait.load_model(own_run.model("parts_gei"))
    assert np.array_equal(model.embed(model.read(masks).gei / 255), model.embed(masks))
    for wrong, cause in (
        (masks[5], "one silhouette frame"),
        (np.zeros((9, 30, 30, 3)), "A walk is a path"),
        ([], "A walk is a path"),
        (["a", "b"], "A walk is a path"),
        (masks[:2], "only 2 frames"),
        (0 * masks, "cannot be used"),
    ):
        with pytest.raises(gait.GaitError, match=cause):
            model.embed(wrong)
    with pytest.raises(gait.GaitError, match="list of walks"):
        gait.Gallery(tmp_path / "staff").enroll(model, {"Ada": masks})
    gait.Gallery(tmp_path / "staff").enroll(model, {"Ada": np.array([str(tmp_path / "walk")])})
    assert gait.Gallery(tmp_path / "staff").people() == {"Ada": 1}


def test_a_store_is_a_dataset(store):
    whole = gait.StoreDataset(store.path, "frames", subjects=["walker003", "walker001"])
    (short, first), (last_walk, last) = whole[0], whole[-1]
    assert (len(whole), short.shape, first, last) == (24, (6, 1, 32, 22), 1, 0)
    assert np.abs(255 * last_walk.mean(0)[0].numpy() - store.geis[-1]).max() <= 0.51
    assert torch.equal(gait.StoreDataset(store.path)[2][0][0], torch.tensor(store.geis[2]) / 255)
    walks, labels = next(iter(DataLoader(gait.StoreDataset(store.path, "frames", 8), 13)))
    assert walks.shape == (13, 8, 1, 32, 22) and labels.tolist() == [0] * 12 + [1]
    with pytest.raises(gait.GaitError, match="no subject 1"):
        gait.StoreDataset(store.path, subjects=[1])

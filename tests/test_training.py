import copy
from dataclasses import replace
from itertools import count, islice
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from gait import progress
from gait.errors import GaitError
from gait.stages.job import Job
from gait.training import loop
from gait.training.device import DTYPES, Compute, choose_compute
from gait.training.inference import require_spread
from gait.training.loop import Schedule, Task, train
from gait.training.optimisers import Optimiser
from gait.training.samplers import SubjectSampler
from gait.training.step import TrainingStep

CPU = Compute(torch.device("cpu"), torch.float32)
SCHEDULE = Schedule(100, 25, 1e-2, warm_up=0.1, decay=0.5)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def make_task(compute=CPU):
    """Learn which of four inputs is the largest."""
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Linear(4, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Dropout(0.1), nn.Linear(32, 4)
    )

    def batches(rng):
        while True:
            values = compute.send(rng.normal(size=(64, 4)).astype(np.float32))
            yield values, values.argmax(1)

    return Task(
        network,
        batches,
        lambda values, labels: {"softmax": F.cross_entropy(network(values), labels)},
    )


def same(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def test_a_slow_first_batch_does_not_count_towards_the_time_left(monkeypatch, caplog):
    task, clock, calls = make_task(), SimpleNamespace(now=0), count()
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def loss(*batch):
        clock.now += 1 if next(calls) else 3600
        return task.loss(*batch)

    monkeypatch.setattr(progress.log, "handlers", [caplog.handler])
    with caplog.at_level(progress.PROGRESS, "gait"):
        train(replace(task, loss=loss), SCHEDULE, 0, CPU, Job())
    lines = [line for line in caplog.messages if " left" in line]
    assert lines and all(line.endswith(" 1 a second") for line in lines)


def test_a_resumed_job_ends_as_an_undisturbed_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(loop, "SECONDS_A_WEIGHT", 0)
    whole, epochs, job = make_task(), [], Job(1, tmp_path / "resume", tmp_path / "curves")
    expected = train(whole, SCHEDULE, 1, CPU, Job())

    def validate():
        epochs.append(1)
        if len(epochs) == 3:
            raise KeyboardInterrupt
        return 0.0, 0.0

    with pytest.raises(KeyboardInterrupt):
        train(replace(make_task(), validate=validate), SCHEDULE, 1, CPU, job)
    resumed = replace(make_task(), validate=validate)
    assert train(resumed, SCHEDULE, 1, CPU, job).losses == expected.losses
    assert len(epochs) == 3 + 2
    same(resumed.network.state_dict(), whole.network.state_dict())
    curves = pd.read_csv(tmp_path / "curves.csv")
    assert curves.softmax.tolist() == pytest.approx(expected.losses, rel=1e-4)
    assert curves.dropna().batch.tolist() == [25, 50, 75, 100]


@pytest.mark.parametrize(("first", "then"), [("fp32", "fp16"), ("fp16", "bf16")])
def test_a_saved_step_is_restored_in_any_precision_and_keeps_its_own_way_to_run(first, then):
    def step_in(precision):
        task = make_task()
        return TrainingStep(
            task.network, task.loss, Optimiser(), replace(CPU, dtype=DTYPES[precision])
        )

    before, after = step_in(first), step_in(then)
    batch = next(make_task().batches(np.random.default_rng(0)))
    losses = [before(batch, 0.01) for _ in range(10)]
    state = before.state()
    state["optimiser"]["param_groups"][0]["capturable"] = True
    after.restore(state)
    assert after(batch, 0.01) < losses[0]
    assert not after.state()["optimiser"]["param_groups"][0]["capturable"]


def test_the_best_epoch_is_kept_and_ties_go_to_the_lower_loss():
    task, weights = make_task(), []
    marks = iter([(50, 0.1), (80, 0.5), (80, 0.3), (80, 0.4)])

    def validate():
        weights.append(copy.deepcopy(task.network.state_dict()))
        return next(marks)

    history = train(replace(task, validate=validate, keep_best=True), SCHEDULE, 1, CPU, Job())
    assert history.kept == 3 and not history.still_improving()
    same(task.network.state_dict(), weights[2])
    assert replace(history, scores=[50, 80, 81]).still_improving()


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_half_precision_trains_as_well_as_full(precision):
    def final_loss(precision):
        compute = choose_compute(precision)
        return np.mean(train(make_task(compute), SCHEDULE, 1, compute, Job()).losses[-25:])

    full = final_loss("fp32")
    assert full < 0.3 and final_loss(precision) == pytest.approx(full, abs=0.02)


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
@pytest.mark.parametrize("optimiser", ["adamw", "sgd"])
@pytest.mark.parametrize("steps_before", [0, 2])
def test_a_rehearsal_leaves_weights_and_optimiser_as_they_were(precision, steps_before, optimiser):
    compute = replace(CPU, dtype=choose_compute(precision).dtype)

    def state_after(rehearsed):
        task = make_task()
        step = TrainingStep(task.network, task.loss, Optimiser(optimiser, 0.1), compute)
        for number, batch in enumerate(islice(task.batches(np.random.default_rng(0)), 4)):
            if number == steps_before:
                with step.rehearsal():
                    for _ in range(rehearsed):
                        step(batch, 0.1)
            torch.manual_seed(number)
            step(batch, 0.01)
        return step.state()

    same(state_after(3), state_after(0))


def test_a_network_that_a_graph_cannot_hold_still_trains(monkeypatch):
    def fail_midway(self, batch):
        self._eager(batch)
        raise RuntimeError("called a synchronizing CUDA operation")

    monkeypatch.setattr(TrainingStep, "_capture", fail_midway)
    task = make_task()
    step, before = (
        TrainingStep(task.network, task.loss, Optimiser(), CPU),
        copy.deepcopy(task.network.state_dict()),
    )
    step._rate.fill_(0.1)
    batch = next(task.batches(np.random.default_rng(0)))
    run = step._graph_or_eager(batch)
    same(task.network.state_dict(), before)
    losses = [run(batch) for _ in range(20)]
    assert losses[-1] < losses[0] / 2


@needs_gpu
@pytest.mark.parametrize("waits_for_the_gpu", [False, True])
def test_a_captured_graph_trains_as_eager_steps_do(waits_for_the_gpu, monkeypatch):
    def losses():
        task = make_task(compute)
        task.network[3].p = 0
        if waits_for_the_gpu:
            task.network.register_forward_hook(
                lambda _, __, out: out * bool(out.numel() + out.sum().item())
            )
        return train(task, SCHEDULE, 1, compute, Job()).losses

    compute = choose_compute("fp32")
    graphed = losses()
    monkeypatch.setattr(TrainingStep, "_graph_or_eager", lambda self, batch: self._eager)
    assert graphed == pytest.approx(losses(), abs=1e-3)


def test_divergence_and_collapse_are_diagnosed():
    task = make_task()
    with pytest.raises(GaitError, match=r"diverged: the its_own loss was nan at batch 1\. Lower"):
        train(
            replace(
                task, loss=lambda *batch: task.loss(*batch) | {"its_own": torch.tensor(torch.nan)}
            ),
            SCHEDULE,
            1,
            CPU,
            Job(),
        )
    with pytest.raises(GaitError, match="collapsed"):
        require_spread(np.ones((9, 4), np.float32) / 2)


def test_a_check_stops_the_training_after_one_epoch():
    task, batches = make_task(), []

    def loss(*batch):
        batches.append(batch)
        return task.loss(*batch)

    with pytest.raises(GaitError, match="collapsed"):
        train(
            replace(task, loss=loss, check=lambda: require_spread(np.ones((9, 4)))),
            SCHEDULE,
            1,
            CPU,
            Job(),
        )
    assert len(batches) == SCHEDULE.batches


def test_batches_hold_several_different_walks_of_each_subject():
    labels = np.array([0] * 5 + [1] * 4 + [2] * 2 + [3] + [4] * 4)
    sampler = SubjectSampler(labels, batch_size=12, most_per_subject=8)
    for batch in islice(sampler.batches(np.random.default_rng(0)), 30):
        assert len(set(labels[batch])) == 3 and 3 not in labels[batch]
        for rows in batch.reshape(3, 4):
            assert len(set(labels[rows])) == 1
            assert len(set(rows)) == (2 if labels[rows[0]] == 2 else 4)

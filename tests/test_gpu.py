"""Every model's training step off the CPU: on the meta device, and on a GPU if there is one.

`make check-gpu` runs these. With GAIT_TEST_GPU=cpu the GPU's tests are rehearsed on the CPU.
"""

import os
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from gait.models.card import read_card
from gait.runtime.hardware import visible_gpus
from gait.stages.job import Job
from gait.training import loop
from gait.training.device import DTYPES, Compute
from gait.training.optimisers import Optimiser
from gait.training.step import TrainingStep
from tests import tasks
from tests.running import TINY, Project

CPU = Compute(torch.device("cpu"), torch.float32)
GPU = torch.device(os.environ.get("GAIT_TEST_GPU", "cuda"))
needs_gpu = pytest.mark.skipif(
    GPU.type == "cuda" and not torch.cuda.is_available(), reason="needs a GPU"
)


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    return tasks.stages(tmp_path_factory.mktemp("stages"))


class OffTheCpu(TorchDispatchMode):
    """Fails on a tensor on the CPU. A wait fails by itself, as meta tensors have no values."""

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        result = operation(*arguments, **options or {})
        for value in tree_leaves((arguments, options, result)):
            is_stray = isinstance(value, torch.Tensor) and value.is_cpu and value.ndim
            assert not is_stray, f"{operation} has a tensor on the CPU"
        return result


def step_on_meta(task, monkeypatch):
    batch = [tensor.to("meta") for tensor in next(task.batches(np.random.default_rng(0)))]
    Compute(torch.device("meta"), torch.float32).place(task.network.train())
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    with OffTheCpu():
        sum(task.loss(*batch).values()).backward()


@pytest.mark.parametrize("name", tasks.NAMES)
def test_a_step_has_no_wait_and_no_cpu_tensor(stages, monkeypatch, name):
    task = tasks.task_of(*stages[name], CPU)
    step_on_meta(task, monkeypatch)
    assert all(weight.grad is not None for weight in task.network.parameters())


@pytest.mark.parametrize("fault", [lambda loss: loss.item(), lambda _: torch.arange(2).sum()])
def test_that_check_sees_a_wait_and_a_cpu_tensor(stages, monkeypatch, fault):
    task = tasks.task_of(*stages["parts_gei"], CPU)
    faulty = replace(
        task, loss=lambda *batch: {"loss": (loss := task.loss(*batch)["triplet"]) * fault(loss)}
    )
    with pytest.raises((AssertionError, RuntimeError), match=r"on the CPU|meta tensors"):
        step_on_meta(faulty, monkeypatch)


def losses_of(stage, compute):
    task, optimiser = (
        tasks.task_of(*stage, compute),
        Optimiser(getattr(stage[1].keywords["settings"], "optimizer", "adamw")),
    )
    compute.place(task.network.train())
    step, batches = TrainingStep(task.network, task.loss, optimiser, compute), task.batches
    endless = (batch for seed in range(40) for batch in batches(np.random.default_rng(seed)))
    losses = np.array(
        torch.stack([step(batch, 1e-3) for batch in islice(endless, 40)]).sum(1).tolist()
    )
    assert step.is_captured == (compute.device.type == "cuda")
    return losses


@needs_gpu
@pytest.mark.parametrize("name", tasks.NAMES)
def test_a_captured_graph_in_either_precision_follows_the_cpu(stages, name):
    expected = losses_of(stages[name], CPU)
    for precision in ("bf16", "fp16") if GPU.type == "cuda" else ("fp32",):
        losses = losses_of(stages[name], Compute(GPU, DTYPES[precision]))
        # Dropout and augmentation draw other numbers there, so the curves agree only in the mean.
        for part in (slice(10), slice(-20, None)):
            assert losses[part].mean() == pytest.approx(
                expected[part].mean(), abs=0.3 * expected[:5].mean()
            )


@needs_gpu
def test_a_run_resumes_from_device_to_device(stages, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(loop, "SECONDS_A_WEIGHT", 0)
    computes = [CPU, Compute(GPU, torch.float16), Compute(GPU, torch.bfloat16), CPU]
    for done, compute in enumerate(computes):
        # Each saves after all but its last epoch, and so moves the file on by one.
        task, schedule = (
            tasks.task_of(*stages["encoder"], compute),
            loop.Schedule(5 * (done + 2), 5, 1e-3),
        )
        history = loop.train(task, schedule, 0, compute, Job(1, tmp_path / "resume"))
    assert history.devices == [compute.title for compute in computes[:3]]
    assert len(history.losses) == 25 and np.mean(history.losses[-5:]) < np.mean(history.losses[:5])


@pytest.mark.skipif(not visible_gpus(), reason="needs a GPU")
def test_the_workflow_trains_on_its_gpus_side_by_side(simulated, tmp_path):
    given = {"own": str(simulated / "own"), "layout": "{subject}/{view}_{walk}/*.png"}
    project = Project(tmp_path, TINY | given | {"seeds": [0, 1]})
    project.run("parts_gei", "two_stage", "--cores", "8")
    assert read_card(project.model("two_stage")).devices[0].startswith(torch.cuda.get_device_name())
    every = "".join(path.read_text() for path in project.results.glob("logs/**/*.log"))
    assert "without a CUDA graph" not in every
    assert sum(f"GPU {gpu}\n" in every for gpu in visible_gpus()) >= min(2, len(visible_gpus()))

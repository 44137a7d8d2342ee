"""The two-stage paper's chains of jobs."""

import re
from functools import cached_property
from pathlib import Path

from gait.planning.calls import call
from gait.planning.datasets import Dataset
from gait.planning.run import Run, Wildcards
from gait.training import curricula
from gait.views import Views

ALL_VIEWS = ("all",)


class TwoStage:
    """A chain is `stage1`, `stage1_all` (the control: every view in every step) or `stage2`."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.dataset = run.training_set("two_stage")
        if self.dataset:
            named = [step for step in run.config.stage1.curriculum or () if step != ALL_VIEWS]
            self.dataset.require_views(named, "stage1.curriculum")
            named = [group for group in run.config.stage2.groups or () if group != ALL_VIEWS]
            self.dataset.require_views(named, "stage2.groups")

    @property
    def data(self) -> Dataset:
        assert self.dataset
        return self.dataset

    @property
    def height(self) -> int:
        return self._run.height("two_stage", self.data)

    @cached_property
    def chains(self) -> dict[str, dict[str, Views]]:
        """For each chain, the views of each step under the step's name."""
        config, views = self._run.config, self.data.survey.views
        first = config.stage1.curriculum or curricula.stage1_steps(views)
        seen = sum(len(views) if step == ALL_VIEWS else len(step) for step in first)
        steps = {
            "stage1": first,
            "stage1_all": [ALL_VIEWS] * max(1, round(seen / len(views))),
            "stage2": config.stage2.groups or curricula.stage2_groups(views),
        }
        return {
            chain: {
                f"{number:02}-{_step_name(step)}": tuple(views) if step == ALL_VIEWS else step
                for number, step in enumerate(listed, start=1)
            }
            for chain, listed in steps.items()
        }

    def store(self, _: Wildcards) -> Path:
        return self._run.store(self.data, self.height)

    def _checkpoint(self, chain: str, repeat: str, step: str) -> Path:
        return self._run.root / "checkpoints" / f"{chain}{repeat}" / f"{step}.safetensors"

    def previous(self, wildcards: Wildcards) -> list[Path] | Path:
        steps = list(self.chains[wildcards.chain])
        if position := steps.index(wildcards.step):
            return self._checkpoint(wildcards.chain, wildcards.repeat, steps[position - 1])
        return next(iter(self._run.initial_model("two_stage")), [])

    def last(self, wildcards: Wildcards) -> Path:
        return self._checkpoint(
            wildcards.chain, wildcards.repeat, [*self.chains[wildcards.chain]][-1]
        )

    def stage1_embeddings(self, wildcards: Wildcards) -> Path:
        return self._run.root / "embeddings" / f"stage1{wildcards.repeat}" / f"{self.data.name}.h5"

    def step_call(self, wildcards: Wildcards) -> str:
        run, chain = self._run, wildcards.chain
        section = chain.removesuffix("_all")
        arguments = {
            "number": int(wildcards.step.partition("-")[0]),
            "views": self.chains[chain][wildcards.step],
            "settings": getattr(run.config, section),
            "roles": run.roles | {"tuning": False},  # both stages train alike either way
            **run.training(wildcards.repeat, section),
        }
        if chain == "stage2":
            return call("stage2:train_group", **arguments)
        return call("stage1:train_step", model=chain, **arguments)


def _step_name(views: Views) -> str:
    names = (view.zfill(3) if view.isdecimal() else re.sub(r"\W", "_", view) for view in views)
    return "+".join(names)[:80]

"""The steps of the two-stage paper's chains."""

import re

from gait.planning.run import Run
from gait.training import curricula
from gait.views import Views

ALL_VIEWS = ("all",)


def chains(run: Run) -> dict[str, dict[str, Views]]:
    """For each chain, the views of each step under the step's name.

    `stage1_all` is the control, with every view in every step.
    """
    if not run.config.training_set("two_stage"):
        return {}
    config, source = run.config, run.training_set("two_stage")
    given = {"stage1.curriculum": config.stage1.curriculum, "stage2.groups": config.stage2.groups}
    for key, listed in given.items():
        source.require_views([step for step in listed or () if step != ALL_VIEWS], key)
    views = source.survey.views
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


def step_number(name: str) -> int:
    return int(name.partition("-")[0])


def _step_name(views: Views) -> str:
    names = (view.zfill(3) if view.isdecimal() else re.sub(r"\W", "_", view) for view in views)
    return "+".join(names)[:80]

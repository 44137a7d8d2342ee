"""A job's call: the stage, its settings and a digest of its code, as canonical JSON.

It is both the rule's cache key and all that the stage gets, so no setting can change a result
without causing a rerun.
"""

from typing import Any

from pydantic_core import to_jsonable_python

from gait.code_digest import code_digest
from gait.files import canonical_json


def call(stage: str, depends_on: object = None, /, **arguments: Any) -> str:
    """`stage` is `module:function` within `gait.stages`; `depends_on` adds to the key only."""
    stage = f"gait.stages.{stage}"
    code = [code_digest(stage.partition(":")[0]), depends_on]
    return canonical_json(
        {"stage": stage, "code": code, "arguments": to_jsonable_python(arguments)}
    )

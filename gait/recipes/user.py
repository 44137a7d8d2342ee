"""The user's own encoder."""

from typing import Any, Literal

from pydantic import Field, JsonValue

from gait.config.settings import Feeding, SequenceTraining
from gait.recipes.description import Encoder, Series


class UserTraining(SequenceTraining):
    """What is not set here comes from the model that it is `like`."""

    inputs: Literal["gei", "frames"] = "gei"
    like: str | None = None
    arguments: dict[str, JsonValue] = Field({})

    @property
    def feeding(self) -> Feeding:
        return Feeding() if self.inputs == "gei" else super().feeding

    @property
    def compared_with(self) -> str:
        return self.like or ("parts_gei" if self.inputs == "gei" else "parts_clips")


def _arguments(settings: UserTraining, height: int, width: int) -> dict[str, Any]:
    more = {"frames": settings.feeding.count, "own": settings.arguments}
    return {"height": height, "width": width} | {name: each for name, each in more.items() if each}


USER_ENCODER = Encoder(
    name="encoder",
    title="Your encoder",
    series={"encoder": Series("Your encoder", "#CC79A7")},
    networks={},
    sections={"encoder_training": UserTraining},
    budgets={},
    arguments=_arguments,
    seconds_a_sample=lambda settings: settings.feeding.count / 3000 or 1 / 800,
)

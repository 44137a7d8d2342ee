"""The jobs of the parts models and of the user's encoder."""

from pathlib import Path

from gait.code_digest import code_digest
from gait.data.alignment import network_width
from gait.errors import GaitError
from gait.models.card import USER_ARCHITECTURE, Network
from gait.planning.calls import call
from gait.planning.datasets import Dataset
from gait.planning.run import Run, Wildcards
from gait.settings import Recipe

SECTIONS = {"parts_gei": "parts_gei", "parts_clips": "parts_clips", "encoder": "encoder_training"}


class Encoders:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.dataset = run.training_set("parts")
        file, _, self._user_class = (run.config.encoder or "").rpartition(":")
        self._user_file = Path(file).expanduser()
        if run.config.encoder and not (file.endswith(".py") and self._user_file.is_file()):
            raise GaitError(
                f"encoder is {run.config.encoder}, but must be FILE.py:CLASS, of a file that "
                "exists. "
                "docs/experiments.md has the contract."
            )

    @property
    def data(self) -> Dataset:
        assert self.dataset
        return self.dataset

    def lacks(self, model: str) -> str:
        if self.dataset is None:
            return "needs casia_b, oumvlp or own"
        if model == "encoder" and not self._run.config.encoder:
            return "needs encoder=FILE.py:CLASS"
        if model == "parts_clips" and not self.dataset.survey.frames:
            return f"needs silhouette frames, and {self.dataset.name} holds only GEIs"
        if model == "parts_clips" and not self.dataset.has_frames:
            return "needs OU-MVLP's frames kept: data='{oumvlp_frames: true}'"
        return ""

    def height(self, model: str) -> int:
        return self._run.height(model, self.data)

    def store(self, wildcards: Wildcards) -> Path:
        return self._run.store(self.data, self.height(wildcards.encoder))

    def previous(self, wildcards: Wildcards) -> Path | list[Path]:
        return next(iter(self._run.initial_model(wildcards.encoder)), [])

    def checks(self, wildcards: Wildcards) -> list[Path]:
        return [self._run.root / "checkpoints/encoder.txt"] * (wildcards.encoder == "encoder")

    def _code(self, model: str) -> object:
        if model == "encoder":
            return [code_digest(self._user_file.stem, self._user_file.parent), self._user_class]
        return code_digest("gait.models.parts")

    def check_call(self, _: Wildcards) -> str:
        return call(
            "encoders:check_user_encoder", self._code("encoder"), height=self.height("encoder")
        )

    def train_call(self, wildcards: Wildcards) -> str:
        model, run = wildcards.encoder, self._run
        settings, height = getattr(run.config, SECTIONS[model]), self.height(model)
        if model == "encoder":
            size = {"height": height, "width": network_width(height)}
            network = Network(
                architecture=USER_ARCHITECTURE, arguments=size, user_class=self._user_class
            )
        else:
            shape = {"height": height, "inputs": 3 if model == "parts_clips" else 1}
            shape |= settings.model_dump(include={"backbone", "channels"})
            network = Network(architecture="parts", arguments=shape)
        return call(
            "encoders:train_encoder",
            self._code(model),
            model=model,
            network=network,
            recipe=settings.model_dump(include=set(Recipe.model_fields)),
            roles=run.roles,
            **settings.model_dump(include={"clips", "test_clips"}),
            **run.training(wildcards.repeat, SECTIONS[model]),
        )

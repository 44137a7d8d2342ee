"""What all rules share: the config, the data, the seeds, and the user's own files."""

from functools import cached_property
from pathlib import Path
from typing import Any

from gait.config.loading import load_config, usual_config, variants_of
from gait.data.alignment import network_width
from gait.data.store import is_store, open_store
from gait.errors import GaitError, some
from gait.files import file_digest
from gait.models.card import USER_ARCHITECTURE, Card, read_card
from gait.names import BEFORE, without_variant
from gait.planning.sources import Source, find_sources, remembered
from gait.recipes import ENCODERS
from gait.recipes.description import Encoder
from gait.runtime.cache import RESULTS, SET_ASIDE
from gait.runtime.calls import Given
from gait.runtime.user_code import given_encoder, require_named

# For each kind of file in `init_from`, the trainings that start from it.
_STARTS = {name: (name,) for name in ENCODERS} | {
    "two_stage": ("stage1", "stage1_all", "stage2", "two_stage"),
    **dict.fromkeys(("stage1", "stage1_all"), ("stage1", "stage1_all", "two_stage")),
}


class Run:
    """A repeat is what a seed adds to a file's name. The first seed adds nothing."""

    def __init__(self, typed: dict[str, Any], rescan: bool = True) -> None:
        self.config = config = load_config(typed)
        self.variants = {k: v for model in ENCODERS for k, v in variants_of(typed, model).items()}
        self.root = RESULTS / (config.run or ("demo" if config.is_demo else "main"))
        self.sources = find_sources(config, self.root, rescan)
        self.repeats = ["", *(f"-seed{seed}" for seed in config.seeds[1:])]
        self._initial_file = Path(config.init_from or "").expanduser()
        self.initial_card = self._read_initial() if config.init_from else None
        # Remembered, so that a finished encoder stays in the report of a command without it.
        self.encoder: str | None = config.encoder or remembered(self.root, "encoder") or None
        if config.encoder:
            require_named(config.encoder)

    def _holds(self, path: Path) -> bool:
        folders, root = path.resolve().parents, self.root.resolve()
        return root in folders and root / SET_ASIDE not in folders

    def _read_initial(self) -> Card:
        if (card := read_card(self._initial_file)).model not in _STARTS:
            raise GaitError(f"init_from is a {card.model} file. It takes one of {some(_STARTS)}.")
        if self._holds(self._initial_file):
            raise GaitError(
                f"init_from lies in {self.root}, where the fine-tuned model would take its place. "
                "Choose another run=NAME."
            )
        return card

    def initial(self, training: str) -> Given | None:
        """The file in `init_from`, if this model or stage starts from it."""
        if not self.initial_card or self.model_of(training) not in _STARTS[self.initial_card.model]:
            return None
        path, found = self._initial_file, file_digest(self._initial_file)
        return Given(str(path), found, {}, lambda: file_digest(path) == found)

    def is_own_store(self, source: Source) -> bool:
        """Whether the source is the very store that this run would write, and so stays as it is."""
        if not (source.path and is_store(source.path) and self._holds(source.path)):
            return False
        store = open_store(source.path)
        fits = store.height == source.height and store.has_frames <= source.keeps_frames
        if not fits or source.path.resolve().name != f"{source.name}.h5":
            raise GaitError(
                f"{source.path} lies in {self.root}, where these settings could write another "
                "store in its place. Choose another run=NAME."
            )
        return True

    def model_of(self, series: str) -> str:
        card = self.initial_card
        return card.model if card and series == BEFORE else without_variant(series)

    def recipe(self, series: str) -> Encoder | None:
        return ENCODERS.get(self.model_of(series))

    def training_set(self, model: str) -> Source:
        family = "parts" if self.recipe(model) else "two_stage"
        return self.sources[self.config.training_set(family) or ""]

    def height(self, model: str) -> int:
        """At which a model trains, and is scored."""
        card = self.initial(model if self.recipe(model) else "stage1") and self.initial_card
        return card.height if card else self.training_set(model).height

    def variants_of(self, model: str) -> list[str]:
        return [name for name in self.variants if without_variant(name) == model] or [model]

    def settings(self, series: str) -> Any:
        name = series if series in self.variants else self.variants_of(self.model_of(series))[0]
        return self.variants[name].settings

    def takes_frames(self, model: str) -> bool:
        names = filter(self.recipe, self.variants_of(model))
        return any(self.settings(name).feeding.count for name in names)

    def design(self, variant: str) -> dict[str, Any]:
        """How the model file says that an encoder is built."""
        recipe, settings = ENCODERS[without_variant(variant)], self.settings(variant)
        height = self.height(variant)
        arguments = recipe.arguments(settings, height, network_width(height))
        if card := self.initial(variant) and self.initial_card:
            own = card.networks["encoder"].arguments.get("own")
            if card.inputs != settings.feeding.inputs or arguments.get("own", own) != own:
                raise GaitError(
                    f"init_from was built with {recipe.section}='{{inputs: {card.inputs}, "
                    f"arguments: {own or {}}}}'. Give the same."
                )
            arguments = card.networks["encoder"].arguments
        architecture = next(iter(recipe.networks), USER_ARCHITECTURE)
        return {"architecture": architecture, "arguments": arguments}

    def user_code(self, model: str) -> Given | None:
        return self._encoder if (recipe := self.recipe(model)) and not recipe.networks else None

    @cached_property
    def _encoder(self) -> Given:
        designs = [self.design(name)["arguments"] for name in self.variants_of("encoder")]
        return given_encoder(self.encoder or "", designs)

    def training(self, repeat: str) -> dict[str, Any]:
        """The arguments that every training stage takes."""
        seed = int(repeat.removeprefix("-seed")) if repeat else self.config.seeds[0]
        return {"seed": seed, "precision": self.config.precision}

    def changes(self, section: str) -> list[str]:
        """`key=value` for the settings that are not the full budget's."""
        usual = getattr(usual_config(self.config), section)
        return list(getattr(self.config, section).changes_from(usual, section))

"""The models. To add one, describe it in a file of its own and list it here."""

from gait.names import BEFORE
from gait.recipes.baselines import GAITBASE, GAITPART
from gait.recipes.description import Encoder, Model, Series
from gait.recipes.parts import PARTS_CLIPS, PARTS_GEI
from gait.recipes.smvit import SMVIT
from gait.recipes.two_stage import STAGE1_ALL, TWO_STAGE
from gait.recipes.user import USER_ENCODER

ENCODERS: dict[str, Encoder] = {
    each.name: each for each in (PARTS_GEI, PARTS_CLIPS, GAITPART, GAITBASE, USER_ENCODER)
}
MODELS: dict[str, Model] = {each.name: each for each in (TWO_STAGE, STAGE1_ALL, SMVIT)} | ENCODERS

ARCHITECTURES = {name: code for model in MODELS.values() for name, code in model.networks.items()}
SERIES = {
    "pixels": Series("Raw pixels", "#999999"),
    BEFORE: Series("Before fine-tuning", "#666666"),
} | {name: series for model in MODELS.values() for name, series in model.series.items()}

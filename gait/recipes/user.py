"""The user's own encoder."""

from gait.config.settings import EncoderTraining
from gait.recipes.description import Encoder, Series

USER_ENCODER = Encoder(
    name="encoder",
    title="Your encoder",
    series={"encoder": Series("Your encoder", "#CC79A7")},
    networks={},
    sections={"encoder_training": EncoderTraining},
    budgets={
        "quick": {"encoder_training": {"batches": 2000}},
        "demo": {"encoder_training": {"batches": 100, "batch_size": 64}},
    },
    inputs="gei",
    arguments=lambda _, height, width: {"height": height, "width": width},
    seconds_a_sample=lambda _: 1 / 800,
)

import re

import pytest
import yaml

from gait.config.loading import load_config, variants_of
from gait.config.schema import FullConfig as Config
from gait.config.settings import EncoderTraining, Section, SequenceTraining
from gait.config.typed import as_typed
from gait.errors import GaitError
from tests.running import CHECKOUT

SHIPPED = yaml.safe_load((CHECKOUT / "config.yaml").read_text())


@pytest.mark.parametrize("given", [{}, {"casia_b": "b"}, {"oumvlp": "o", "budget": "quick"}])
def test_the_shipped_file_changes_no_default(given):
    assert load_config(SHIPPED | given) == load_config(given)


def test_the_shipped_file_and_the_manual_name_every_key():
    manual = (CHECKOUT / "docs/config.md").read_text()
    assert SHIPPED.keys() == Config.model_fields.keys()
    for name, section in Config():
        assert f"`{name}`" in manual
        if isinstance(section, Section):
            keys = type(section).model_fields.keys()
            assert keys - SHIPPED[name].keys() <= SequenceTraining.model_fields.keys()
            assert [key for key in keys if f"`{key}`" not in manual] == []


def test_values_as_people_type_them():
    typed = (
        "{stage1: {learning_rate: 1e-4, curriculum: ['090', 090, 72, [0, door]]}, seeds: 3, run: 7}"
    )
    config = load_config(yaml.safe_load(typed))
    assert (config.stage1.learning_rate, config.seeds, config.run) == (1e-4, (3,), "7")
    assert config.stage1.curriculum == (("90",), ("90",), ("72",), ("0", "door"))
    nested = load_config({"smvit": {"epochs": "2", "ablation": "true", "views": "null"}}).smvit
    assert (nested.epochs, nested.ablation, nested.views) == (2, True, None)


def test_the_users_values_beat_the_budgets_and_the_demo_never_reaches_real_data():
    quick = load_config({"casia_b": "b", "budget": "quick", "smvit": {"epochs": 9}})
    assert (quick.smvit.epochs, quick.smvit.frames_per_walk) == (9, 30)
    usual = Config().parts_gei.only(EncoderTraining)
    assert load_config({"casia_b": "b"}) == Config(casia_b="b", encoder_training=usual)
    assert load_config({}).stage1.epochs < Config().stage1.epochs


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"casiab": "x"}, r"no key casiab\. Did you mean casia_b\?"),
        ({"casiab": None}, "no key casiab"),
        ({"stage2": {"layer": 3}}, r"Did you mean stage2\.layers\?"),
        ({"frames_per_walk": 3}, r"Did you mean smvit\.frames_per_walk\?"),
        ({"stage1": {"epochs": 0}}, r"stage1\.epochs is 0: input should be greater than 0"),
        ({"colour": 3}, r"no key colour\. docs/"),
        ({"stage1": {"colour": 3}}, r"no key stage1\.colour\. docs/"),
        ({"gaitbase": {"optimiser": "sgd"}}, r"Did you mean gaitbase\.optimizer\?"),
        ({"encoder_training": {"depth": 3}}, r"go under encoder_training\.arguments"),
        ({"stage1.epochs": 3}, r"Write it as stage1: \{epochs: \.\.\.\}"),
        ({"encoder_training": {"like": "smvit"}}, "give one of parts_gei"),
        ({"casia_b": "b", "gaitbase": {"batches": 90, "milestones": 100}}, "beyond its 90"),
        ({"stage1": 3}, "stage1 is a section"),
        ({"stage2": {"heads": 7}}, "heads must divide"),
        ({"seeds": [1, 1]}, "different seeds"),
        ({"run": "../x"}, "use letters"),
        ({"own": "x"}, "own and layout go together"),
        ({"casia_b": "b", "train_on": {"parts": "own"}}, "no path is given for own"),
    ],
)
def test_mistakes_are_named(typed, message):
    with pytest.raises(GaitError, match=message):
        load_config(typed)


@pytest.mark.parametrize("budget", ["full", "quick"])
@pytest.mark.parametrize("dataset", ["casia_b", "oumvlp"])
def test_your_encoder_gets_the_recipe_of_the_model_it_is_compared_with(budget, dataset):
    for own, model in (
        ({}, "parts_gei"),
        ({"inputs": "frames"}, "parts_clips"),
        ({"like": "gaitpart"}, "gaitpart"),
    ):
        typed = {dataset: "x", "budget": budget, model: {"margin": 0.7}, "encoder_training": own}
        config = load_config(typed)
        theirs = getattr(config, model).only(SequenceTraining)
        assert (
            theirs.items() <= config.encoder_training.model_dump().items()
            and theirs["margin"] == 0.7
        )


def test_a_sweep_and_arguments_keep_their_types_from_a_file_or_the_command_line(tmp_path):
    texts = {
        "encoder_training": "{arguments: {rate: 1e-3, name: '18', sizes: [1, 2], bias: false}}",
        "sweep": "{encoder_training.arguments.width: [16, 32], "
        "encoder_training: {margin: [1e-1, 0.1, 1]}}",
    }
    file = tmp_path / "config.yaml"
    file.write_text("".join(f"{key}: {text}\n" for key, text in texts.items()))
    as_text = {key: yaml.load(text, yaml.BaseLoader) for key, text in texts.items()}
    for typed in (
        as_typed(yaml.safe_load(file.read_text()), [file], []),
        as_typed(as_text, [], [f"{key}={text}" for key, text in texts.items()]),
    ):
        variants = variants_of(typed, "encoder")
        assert len(variants) == 4 and [*variants_of(typed, "gaitbase")] == ["gaitbase"]
        settings = variants["encoder+margin-0.1+width-32"].settings
        expected = {"rate": 0.001, "name": "18", "sizes": [1, 2], "bias": False, "width": 32}
        assert (settings.margin, settings.arguments) == (0.1, expected)


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"margin": [1]}, "takes keys of"),
        ({"gaitbase.margin": []}, "no value"),
        ({"gaitbase.margin": [1, -1]}, r"gaitbase\.margin is -1"),
        ({"gaitbase.marign": [1]}, r"Did you mean gaitbase\.margin"),
        ({"gaitbase.margin": [*range(1, 21)], "gaitbase.size": [*range(1, 21)]}, "400 comb"),
    ],
)
def test_mistakes_in_a_sweep_are_named(sweep, message):
    with pytest.raises(GaitError, match=message):
        variants_of({"sweep": sweep}, "gaitbase")


def test_any_values_give_distinct_and_safe_names():
    values = ["a/b", "A", "a", "../x", "{x}", [1, 2], None, True, "true", 1, "1", -1.5]
    names = variants_of({"sweep": {"encoder_training.arguments.x": values}}, "encoder")
    assert len(names) == len(values) and all(re.fullmatch(r"[a-z0-9_.+-]+", name) for name in names)


def test_a_key_given_twice_is_refused(tmp_path):
    file = tmp_path / "config.yaml"
    file.write_text("budget: quick\nstage1:\n  epochs: 1\n  margin: 1\n  epochs: 2\n")
    with pytest.raises(GaitError, match=r"gives stage1\.epochs twice, on lines 3 and 5"):
        as_typed({}, [file], [])


def test_a_name_keeps_its_digits(tmp_path):
    file = tmp_path / "config.yaml"
    file.write_text("run: 1.10\ncasia_b: 007\n")
    parsed = yaml.safe_load(file.read_text())
    assert as_typed(parsed, [file], []) == {"run": "1.10", "casia_b": "007"}
    assert as_typed(parsed, [file], ["run=1.100"])["run"] == "1.100"

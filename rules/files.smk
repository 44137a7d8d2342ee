# Which file a job reads. Each path is written once, in the rule that makes it.
import re

from gait.data.prepare import Preparation
from gait.config.settings import EncoderTraining, Stage1Step, Stage2Step
from gait.datasets import DATASETS
from gait.names import BEFORE, view_label
from gait.planning import estimates, scoring
from gait.planning.report_items import items_of, wording_digest
from gait.planning.smvit import Smvit
from gait.planning.two_stage import chains, step_number
from gait.recipes import ENCODERS, MODELS
from gait.recipes.two_stage import CNN

with plain_errors():
    CHAINS, smvit = chains(plan), Smvit(plan)
    OWN_STORES = [name for name, source in plan.sources.items() if plan.is_own_store(source)]
NOT_REPORTED = ("init_from", "encoder", "partitions", "ignore_code_changes", "keep_checkpoints")
VARIANTS = [*map(re.escape, plan.variants)]
STEP = RUN / "checkpoints/{chain}{repeat}/{step}.safetensors"
step_checkpoint = str if plan.config.keep_checkpoints else temp


wildcard_constraints:
    dataset="|".join(DATASETS),
    repeat=r"(-seed\d+)?",
    split="frame_split|walk_split",
    variant="|".join(MODELS["smvit"].series),
    view=r"\d+",
    table=r"(?!all\.)\w+",


def file_of(pattern, known={}, **wildcards):
    """An output of a rule, for these wildcards and then for those `known`."""
    return str(pattern).format(**dict(known.items()) | wildcards)


def store_of(source, height=None):
    resized = "" if height in (None, source.height) else f"-{height}"
    return file_of(rules.preprocess_source.output.store, store=source.name + resized)


def source_of(wildcards):
    """The data set that a job names, or else the one that its model trains on."""
    name = wildcards.get("dataset") or wildcards.get("store", "").partition("-")[0]
    return plan.sources[name] if name else plan.training_set(wildcards[0])


def preparation_of(wildcards):
    source = source_of(wildcards)
    height = int(wildcards.store.partition("-")[2] or source.height)
    return Preparation(source.layout, height, source.keeps_frames, plan.config.data.most_bad_share)


def simulated_source(wildcards):
    pattern, source = rules.simulate_dataset.output.folder, source_of(wildcards)
    return [] if source.path else file_of(pattern, dataset=source.name)


def model_store(wildcards):
    """A model, or a chain, is always its job's first wildcard."""
    return store_of(source_of(wildcards), plan.height(wildcards[0]))


def step_of(wildcards, number):
    steps = [*CHAINS[wildcards.chain]]
    return file_of(STEP, wildcards, step=steps[number - 1]) if number else []


def is_step_cached(wildcards):
    """The last step always is, so that its chain can be continued."""
    is_last = step_number(wildcards.step) == len(CHAINS[wildcards.chain])
    return is_last or plan.config.keep_checkpoints


def step_settings(wildcards):
    """A step knows nothing of later ones, so that a longer curriculum keeps it."""
    number = step_number(wildcards.step)
    return plan.training(wildcards.repeat) | {
        "number": number,
        "views": CHAINS[wildcards.chain][wildcards.step],
        "previous": plan.initial(wildcards.chain) if number == 1 else None,
        "splitting": source_of(wildcards).splitting.model_copy(update={"tuning": False}),
    }


def checkpoint_of(training, repeat):
    if training == BEFORE:
        return rules.keep_initial.output.checkpoint
    maker = rules.train_encoder if plan.recipe(training) else rules.keep_last_step
    return file_of(maker.output.checkpoint, model=training, chain=training, repeat=repeat)


def networks_of(training):
    return recipe.networks.values() if (recipe := plan.recipe(training)) else [CNN]


def embeddings_of(model, source, repeat):
    pattern, training = rules.embed_store.output.embeddings, scoring.encoder_of(model)
    file = file_of(pattern, model=training, dataset=source.name, repeat=repeat)
    return file if source.splitting.scores_anyone else []


def re_embedder_of(w):
    has_one = plan.model_of(w.model) in ("stage2", "two_stage")
    return checkpoint_of(BEFORE if w.model == BEFORE else "stage2", w.repeat) if has_one else []


def score_files(model, on, repeat):
    stem = f"{RUN}/scores/{model}/{on}{repeat}"
    others = {f"also_{name}": f"{stem}.{name}.csv" for name in ("subjects", "curves")}
    return {"scores": f"{stem}.csv", **others, "also_facts": f"{stem}.json"}


def score_path(score_file):
    return Path(score_files(*score_file)["scores"])


def memory(wildcards):
    if "split" in wildcards.keys() or "origin" in wildcards.keys():
        return estimates.megabytes(smvit.source, 64, maps=True)
    source, model = source_of(wildcards), wildcards.get("model") or wildcards.get("chain")
    return estimates.megabytes(source, plan.height(model) if model else source.height)


def needs(minutes, mem_mb=memory, gpu=None):
    return {"runtime": minutes, "mem_mb": mem_mb, "gpu": gpu}


def scoring_threads(wildcards):
    return machine().cpu_share if source_of(wildcards).survey.sequences > 50_000 else 1


def split_of(wildcards):
    """Only the model file names none: it is made of the first."""
    return wildcards.get("split") or smvit.settings.splits[0]


def extractor_of(w):
    pattern = rules.pretrain_smvit_extractor.output.extractor
    return file_of(pattern, w, origin=smvit.origin(split_of(w)))


def mean_of(w, view):
    return file_of(rules.average_view.output.mean, w, split=split_of(w), view=view.zfill(3))


def classifier_of(w, variant, view, output="checkpoint"):
    variant = "smvit_base" if view == smvit.reference else variant
    pattern = getattr(rules.train_smvit_view.output, output)
    return file_of(pattern, w, split=split_of(w), variant=variant, view=view.zfill(3))


def neighbour_of(w):
    inward = smvit.inward(view_label(w.view))
    return [] if w.variant == "smvit_base" else classifier_of(w, w.variant, inward)


def item_of(wildcards):
    return command().selection.item(wildcards[0], is_figure=hasattr(wildcards, "figure"))


def item_path(item):
    pattern = rules.draw_figure.output.png if item.is_figure else rules.make_table.output.csv
    return file_of(pattern, figure=item.name, table=item.name)


def item_paths(figures):
    return [item_path(item) for item in command().selection.items if item.is_figure == figures]


def scores_of(wildcards):
    """Those of a table or a figure, and else all that the command shows."""
    return [*map(score_path, (item_of(wildcards) if wildcards else command().selection).scores)]


def model_files(model, repeats):
    packaging = rules.package_smvit if model == "smvit" else rules.package_model
    names = [] if model == "stage1_all" else plan.variants_of(model)
    return expand(packaging.output.model_file, model=names, repeat=repeats)


def files_of(target):
    """What a target asks for."""
    selection, repeats = command().selection, plan.repeats
    joined, page = rules.join_scores.output.joined, rules.write_report.output.page
    if target == "preprocess":
        return [store_of(source) for source in plan.sources.values()]
    if target in ("stage1", "stage2", "embed"):
        selection.require("two_stage", target)
        if target != "embed":
            return [checkpoint_of(target, repeat) for repeat in repeats]
        sources = scoring.scored_on(plan, "stage1")
        return [embeddings_of("stage1", source, repeat) for source in sources for repeat in repeats]
    if target in MODELS:
        selection.require(target, target)
        items = items_of(plan, target, repeats)
        return [joined, *model_files(target, repeats), *map(item_path, items)]
    if target == "figures":
        return [joined, *item_paths(figures=True)]
    models = [file for both in selection.shown.items() for file in model_files(*both)]
    tables = [joined, rules.join_tables.output.document]
    return tables if target == "tables" else [*tables, page, *models]

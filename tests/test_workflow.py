"""What the workflow makes, what it remakes, and what it refuses."""

import html
import os
import re
import shutil
import subprocess

import pytest

from gait.config.schema import FullConfig
from gait.datasets import DATASETS
from gait.evaluation.score_set import read_table
from gait.processes import cpu_name
from gait.reporting.results import where
from tests.running import GAIT, TINY, Project, gait, trainings
from tests.sources import encode, masks, write_tree, zipped

EVERYTHING = ("all", "two_stage", "stage1_all")


def families(jobs):
    return {job.partition("/")[0] for job in jobs}


def test_the_terminal_shows_results_and_not_the_scheduler(own_run):
    output = (own_run.folder / "output.txt").read_text()
    assert len(output.splitlines()) < 45 and "jobid" not in output
    assert "Leaderboard" in output and "Results are in results/main: report" in output


def test_every_model_is_scored_with_counts_and_intervals(own_run):
    scores = own_run.scores()
    assert set(scores.model) == {
        *("pixels", "stage1", "stage1_mean", "stage1_all", "stage2"),
        *("parts_gei", "parts_clips", "encoder"),
    }
    assert scores[["value", "low", "high", "probes", "gallery_size"]].notna().all(axis=None)
    ranks = where(scores, metric="rank1")
    assert (ranks.low <= ranks.value).all() and (ranks.value <= ranks.high).all()
    assert scores.simulated.all()
    means = where(ranks, protocol="cross_view", probe_views="mean").set_index("model").value
    assert means.parts_gei > means.pixels + 10


def test_the_report_is_one_page_that_leads_with_the_leaderboard(own_run):
    page = (own_run.results / "report.html").read_text()
    shown = [*own_run.results.glob("tables/*.csv"), *own_run.results.glob("figures/*.png")]
    captions = re.findall(r"<figcaption><b>(.*?)</b>", page)
    assert captions[0] == "Leaderboard." and len(captions) == len(shown)
    assert "GEINet (yours)" in page and "simulated walkers" in page and "quoted" not in page
    assert f"{cpu_name()} in " in html.unescape(page).partition("Trained with")[2]
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_snakemakes_own_report_works(own_run):
    own_run.run(*EVERYTHING, "--report", "snakemake.html", encoder="geinet.py:GEINet")
    assert "leaderboard.png" in (own_run.folder / "snakemake.html").read_text()


# For each key of the config: a change, a job that it must rerun, and one that it must not.
CHANGES = {
    "layout": ("{subject}/{view}_{walk}/*", "preprocess/own", ""),
    "budget": ("quick", "train/parts_clips", "preprocess/own"),
    "seeds": ([0, 1], "train/parts_gei-seed1", "train/parts_gei"),
    "score_on": ("validation", "score/stage1-own", "stage1/01-090"),
    "precision": ("fp16", "stage1/01-090", "preprocess/own"),
    "data": ({"most_bad_share": 0.2}, "preprocess/own", ""),
    "split": ({"own_gallery": ["2"]}, "score/pixels-own", "preprocess/own"),
    "stage1": ({"margin": 0.3}, "stage1/01-090", "train/parts_gei"),
    "parts_gei": ({"margin": 0.3}, "train/parts_gei", "train/parts_clips"),
    "parts_clips": ({"clips": 3}, "train/parts_clips", "train/parts_gei"),
    "encoder_training": ({"margin": 0.3}, "train/encoder", "train/parts_gei"),
    "sweep": ({"parts_gei.margin": [0.3]}, "train/parts_gei+margin-0.3", "train/parts_clips"),
    "open_set": ({"false_accept_rate": 0.05}, "package/parts_gei", "score/parts_gei-own"),
    "figures": ({"dpi": 60}, "figures/cmc", "tables/metrics"),
}


@pytest.mark.parametrize("key", CHANGES)
def test_a_setting_reruns_its_own_jobs(own_run, key):
    value, rerun, untouched = CHANGES[key]
    encoder = "geinet.py:GEINet" if key in ("encoder_training", "figures") else None
    jobs = own_run.planned(*EVERYTHING, encoder=encoder, **{key: value})
    assert rerun in jobs and untouched not in jobs


def test_every_key_has_a_rerun_test():
    tested_below = {
        "stage2",
        "smvit",
        "train_on",
        "encoder",
        "init_from",
        "keep_checkpoints",
        "ignore_code_changes",
        *("partitions", "gaitbase", "gaitpart"),
    }
    choose_the_data = {*DATASETS, "run"}
    assert CHANGES.keys() | tested_below | choose_the_data == FullConfig.model_fields.keys()


def test_a_partition_reruns_what_it_splits(own_run, tmp_path):
    (tmp_path / "split.json").write_text('{"TEST_SET": ["walker001", "walker002", "walker003"]}')
    jobs = own_run.planned("parts_gei", partitions={"own": str(tmp_path / "split.json")})
    assert {"train/parts_gei", "score/pixels-own"} <= jobs and "preprocess/own" not in jobs


def test_stage2_reruns_with_what_follows_and_nothing_else(own_run):
    jobs = own_run.planned(*EVERYTHING, stage2={"dropout": 0.4})
    assert {job for job in jobs if not job.startswith(("tables", "figures", "stage2/"))} == {
        "score/stage2-own", "package/two_stage", "join_scores", "report",
    }  # fmt: skip
    assert {"stage2/01-054+090+126", "tables/two_stage_table1"} <= jobs
    assert not {"tables/parts_gei_metrics", "figures/two_stage_figure1"} & jobs


def test_smvit_and_train_on_rerun_theirs(casia_run, own_run, simulated):
    jobs = casia_run.planned("smvit", smvit={"epochs": 3})
    assert "smvit/walk_split/smvit_t-054" in jobs and "preprocess" not in families(jobs)
    assert not [job for job in jobs if "extractor" in job or "mean" in job]
    elsewhere = {
        "casia_b": str(simulated / "casia_b"),
        "train_on": {"two_stage": "own", "parts": "casia_b"},
    }
    jobs = own_run.planned(*EVERYTHING, **elsewhere)
    assert "train/parts_gei" in jobs and "stage1" not in families(jobs)


def test_an_image_added_deep_in_the_source_reruns_preprocessing(own_run, simulated):
    folder = simulated / "own/walker007/090_2"
    (folder / "Thumbs.db").touch()
    try:
        assert own_run.planned("preprocess") == set()
        shutil.copy(folder / "001.png", folder / "099.png")
        assert own_run.planned("preprocess") == {"preprocess/own"}
    finally:
        os.remove(folder / "Thumbs.db")
        (folder / "099.png").unlink(missing_ok=True)


def test_a_chain_scores_the_same_in_one_go_and_step_by_step(own_run, tmp_path):
    project = Project(tmp_path, own_run.config | {"keep_checkpoints": False})
    project.run("results/main/checkpoints/stage1/02-054.safetensors")
    project.run("stage1")
    project.run("results/main/scores/stage2/own.csv")
    ours, theirs = (run.results / "scores/stage2/own.csv" for run in (project, own_run))
    assert ours.read_text() == theirs.read_text()
    assert not list(project.results.glob("checkpoints/stage[12]/*"))
    # Each chain's end, and its last step, from which it can be continued.
    assert len(list(tmp_path.glob("results/.cache/*/checkpoint"))) == 4
    longer = [90, 54, 126, 90, 54, 126, 90, 126, 54, 90]
    assert trainings(project.planned("stage1", stage1={"curriculum": longer})) == {"stage1/10-090"}
    assert "stage1" not in families(project.planned("two_stage", stage2={"margin": 0.3}))
    assert "stage1/01-090" in project.planned("stage1", stage1={"margin": 0.3})


def test_the_papers_own_path(simulated, tmp_path):
    given = {name: str(simulated / name) for name in ("oumvlp", "casia_b")}
    project = Project(tmp_path, TINY | given | {"stage2": TINY["stage2"] | {"layers": 1}})
    project.run("two_stage", "--cores", "8", "--resources", "gpu=2")
    counts = [len(list(project.results.glob(f"checkpoints/stage{n}/*"))) for n in (1, 2)]
    assert counts == [42, 8]
    scores = where(project.scores(), model="stage2", metric="rank1")
    assert (
        where(
            scores, dataset="oumvlp", views=3, split="test", protocol="same_view"
        ).probe_views.nunique()
        == 365
    )
    assert set(where(scores, protocol="same_condition", probe_views="90").gallery_size) == {8}
    for number in range(1, 6):
        table = (project.results / f"tables/two_stage_table{number}.md").read_text()
        assert "the training data was simulated" in table and "(published)" not in table
        assert ("No published value is shown, since these scores rest on" in table) == (number != 2)
        assert ("all subjects, none seen in training" in table) == (number > 3)


@pytest.mark.parametrize(
    ("target", "changes", "message"),
    [
        ("all", {"casia_b": "no/such/place"}, "casia_b: no/such/place does not exist"),
        ("all", {"casia_b": "."}, "casia_b: no images under . match"),
        ("all", {"stage_1": {}}, "Did you mean stage1?"),
        ("all", {"stage2": {"groups": [[0, 17]]}}, "stage2.groups names the view 17"),
        ("all", {"stage1": {"curriculum": [37]}}, "YAML reads 045 as an octal number"),
        ("smvit", {"casia_b": "geis"}, "smvit needs silhouette frames"),
        ("all", {"own": "geis", "layout": "{subject}/{walk}/*"}, "too few subjects: 1"),
    ],
)
def test_mistakes_stop_the_run_before_it_starts(
    simulated, tmp_path_factory, target, changes, message
):
    folder = tmp_path_factory.mktemp("mistake")
    if "geis" in changes.values():
        write_tree(folder, {"geis/001/nm-01/001-nm-01-090.png": b"x"})
    project = Project(folder, {"oumvlp": str(simulated / "oumvlp")})
    assert message in project.run(target, fails=True, **changes)
    assert not (folder / "results").exists()


def test_parts_train_on_oumvlp_silhouettes_under_the_standard_split(tmp_path):
    files = {
        f"Silhouette_{view}-{walk}.zip": zipped(
            {
                f"Silhouette_{view}-{walk}/{subject:05}/{number:04}.png": encode(mask)
                for subject in range(1, 11)
                for number, mask in enumerate(masks(subject, 8)[int(walk) :: 2])
            }
        )
        for view in ("000", "090")
        for walk in ("00", "01")
    }
    project = Project(tmp_path, TINY | {"oumvlp": str(write_tree(tmp_path / "data", files))})
    assert "oumvlp_frames: true" in project.run("parts_clips", fails=True)
    project.run(
        "parts_gei", "parts_clips", data={"oumvlp_frames": True}, split={"oumvlp": "standard"}
    )
    scored = read_table([project.results / "scores/parts_clips/oumvlp.csv"], "subjects").subject
    assert set(scored) == {"00002", "00004", "00006", "00008", "00010"}


def test_too_few_walks_are_said_before_training(simulated, tmp_path):
    project = Project(tmp_path, {"own": str(simulated / "own"), "layout": "{subject}/{view}_1/*"})
    assert "too few walks" in project.run(fails=True)
    gallery = {"layout": "{subject}/{view}_{walk}/*", "split": {"own_gallery": [9]}}
    assert "but the walks are 1, 2, 3, 4" in project.run(fails=True, **gallery)


def test_a_forgotten_data_set_overwrites_nothing(own_run):
    output = own_run.run(fails=True, own=None, layout=None, run="main")
    assert "was started with own" in output


def test_long_work_is_left_out_without_a_gpu(simulated, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    project = Project(tmp_path, TINY | {"casia_b": str(simulated / "casia_b")})
    long = {"smvit": {"epochs": 10**6}}
    assert "smvit" not in families(project.planned(**long))
    assert "smvit" in families(project.planned("smvit", **long))


@pytest.mark.parametrize("views", [("=<b>door", "hall_$1"), ("",)])
def test_own_data_with_any_names_and_two_seeds(tmp_path, views):
    files = {
        f"my {{data}}/Zoë {subject}/{view}-{walk}/{number}.png": encode(mask)
        for subject in range(6)
        for view in views
        for walk in range(2 + subject % 2)
        for number, mask in enumerate(masks(subject, 8)[walk : walk + 4 + len(view) % 2])
    }
    project = Project(write_tree(tmp_path, files), TINY)
    layout = "{subject}/{view}-{walk}/*.png" if views[0] else "{subject}/-{walk}/*.png"
    given = ["own=my {data}", f"layout={layout}", "seeds=[0,1]", "parts_gei={learning_rate: 1e-3}"]
    project.run("all", "two_stage", "--config", *given)
    assert set(where(project.scores(), model="parts_gei").seed) == {0, 1}
    page = (project.results / "report.html").read_text()
    assert "&#177;" in page and "<b>door" not in page and "parts_gei.learning_rate=0.001" in page
    if views[0]:
        assert "=&lt;b&gt;door" in page
        assert ",'=<b>door" in (project.results / "tables/parts_gei_views.csv").read_text()
        assert r"hall\_\$1" in (project.results / "tables/parts_gei_views.tex").read_text()
    walk = tmp_path / f"my {{data}}/Zoë 0/{views[0]}-0"
    assert "no verdict" in gait("verify", walk, walk, "--model", project.model("parts_gei")).out
    if views[0]:
        scores = (project.results / "scores/parts_gei/own.csv").read_text()
        assert ",'=<b>door" in scores and ",=" not in scores


def test_a_config_that_is_not_utf8_is_named(tmp_path):
    for name, arguments in (("other.yaml", ["--configfile", "other.yaml"]), ("config.yaml", [])):
        (tmp_path / name).write_bytes("run: Zoë".encode("cp1252"))
        answer = subprocess.run(
            [GAIT, "run", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert f"{name} is not UTF-8" in answer.stderr and "Traceback" not in answer.stderr

"""Published scores stand beside ours only where the data and the protocol are the paper's."""

import shutil
import subprocess
import sys

import pytest

from gait.evaluation.score_set import ScoreSet
from gait.reporting.results import Results
from gait.reporting.scripts import load_maker
from tests.running import CHECKOUT


def table(number):
    return load_maker(f"{CHECKOUT}/workflow/scripts/two_stage_table{number}.py")


def results(folder, **facts):
    files = []
    for model in ("stage1", "stage2"):
        usual = {"dataset": "oumvlp", "trained_on": "oumvlp", "split": "test", "subjects": 2000}
        usual |= {"model": model, "seed": 0, "simulated": False, "split_note": "", "notes": []}
        score_set = ScoreSet(facts=usual | facts)
        for views, test, validation in (("0", 80, 0), ("0+15+30", 99, 90), ("0+15+45", 95, 97)):
            place = {"protocol": "same_view", "condition": "nm", "probe_views": views}
            place["views"] = views.count("+") + 1
            score_set.add_count(place, "rank1_mated", test, 100)
            if validation:
                score_set.add_count(place | {"split": "validation"}, "rank1_mated", validation, 100)
        files.append(folder / f"{model}.csv")
        score_set.write(files[-1])
    return Results(tuple(files))


def test_the_published_value_stands_beside_ours(tmp_path):
    row = table(1)(results(tmp_path)).rows[0]
    assert (row["Stage 1"], row["Stage 1, published"]) == ("80.0 (71.1-86.7)", "82.10")
    assert row["Stage 2, published"] == "83.49"


@pytest.mark.parametrize(
    "facts",
    [
        {"simulated": True},
        {"split_note": "3:1:1"},
        {"split": "validation"},
        {"trained_on": "casia_b"},
    ],
)
def test_other_data_gets_no_published_value(tmp_path, facts):
    assert "published" not in table(1)(results(tmp_path, **facts)).csv()


def test_validation_chooses_the_best_triple(tmp_path):
    best = table(3)(results(tmp_path)).rows[0]
    assert (best["Views"], best["Stage 2"][:4]) == ("0+15+45", "95.0")


def test_a_copied_script_runs_by_itself(own_run, tmp_path):
    shutil.copy(CHECKOUT / "workflow/scripts/two_stage_table1.py", tmp_path / "mine.py")
    files = [
        path
        for model in ("pixels", "stage1", "stage1_mean", "stage2")
        for path in own_run.results.glob(f"scores/{model}/own*.csv")
    ]
    subprocess.run([sys.executable, "mine.py", *files], cwd=tmp_path, check=True)
    theirs = own_run.results / "tables/two_stage_table1.tex"
    assert (tmp_path / "mine.tex").read_text() == theirs.read_text()

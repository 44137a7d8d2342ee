"""Published scores stand beside ours only where the data and the protocol are the paper's."""

import shutil
import subprocess
import sys

import pytest

from gait.evaluation.score_set import ScoreSet
from gait.reporting.cells import Score
from gait.reporting.results import Results
from gait.reporting.scripts import load_maker
from gait.reporting.table import Table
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
    rows = {row["Model"]: str(row["0°"]) for row in table(1)(results(tmp_path)).rows}
    assert (rows["Stage 1"], rows["Stage 1 (published)"]) == ("80.0", "82.10")
    assert rows["Stage 2 (published)"] == "83.49"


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
    made = table(1)(results(tmp_path, **facts))
    assert "(published)" not in made.csv() and "No published value is shown, since" in made.notes


def test_validation_chooses_the_best_triple(tmp_path):
    stage2 = next(row for row in table(3)(results(tmp_path)).rows if row["Model"] == "Stage 2")
    (_, views), score = list(stage2.items())[2]
    assert (views, str(score)) == ("0+15+45", "95.0")


def test_latex_has_one_number_to_a_cell_and_the_best_in_bold():
    rows = [
        {
            "Part": "a",
            "Model": "50% & _x",
            ("Rank", "nm"): Score(9, 0.5),
            "EER": Score(2, better="lower"),
        },
        {
            "Part": "a",
            "Model": "two",
            ("Rank", "nm"): Score(10, 1.5),
            "EER": Score(3, better="lower"),
        },
        {"Part": "b", "Model": "quoted", ("Rank", "nm"): "99.25"},
    ]
    latex = Table("T", "A sentence.", "key=1", rows, mark="simulated data", blocks=("Part",)).latex(
        "t_1"
    )
    assert r"\caption{A sentence (simulated data).}" in latex and "key=1" not in latex
    assert r"\label{tab:t-1}" in latex and r"{llrrr}" in latex and latex.count(r"\midrule") == 2
    assert r"a & 50\% \& \_x & 9.0\phantom{0} & 0.5 & {\fontseries{b}\selectfont 2.0} \\" in latex
    assert r" & two & {\fontseries{b}\selectfont 10.0\phantom{0}} & 1.5 & 3.0 \\" in latex


def test_a_users_own_model_is_not_called_unpublished(own_run):
    ours, theirs = (
        own_run.results / f"tables/{name}.md" for name in ("encoder_views", "two_stage_table1")
    )
    assert (
        "Not as published" not in ours.read_text()
        and "encoder_training.batches" in ours.read_text()
    )
    assert (
        "Not as published: the training data was simulated; stage1.epochs=1" in theirs.read_text()
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_all_tables_compile_and_fit_the_page(own_run, tmp_path):
    command = ["pdflatex", "-halt-on-error", own_run.results / "tables/all.tex"]
    output = subprocess.check_output(command, cwd=tmp_path, stdin=subprocess.DEVNULL, text=True)
    assert "all.pdf" in output and "Overfull" not in output and "too large" not in output


def test_a_copied_script_runs_by_itself(own_run, tmp_path):
    shutil.copy(CHECKOUT / "workflow/scripts/two_stage_table1.py", tmp_path / "mine.py")
    files = [
        path
        for model in ("pixels", "stage1", "stage1_mean", "stage2")
        for path in own_run.results.glob(f"scores/{model}/own*.csv")
    ]
    subprocess.run([sys.executable, "mine.py", *files], cwd=tmp_path, check=True)
    theirs = own_run.results / "tables/two_stage_table1.tex"
    assert (tmp_path / "mine.tex").read_text() == theirs.read_text().replace(
        "two-stage-table1", "mine"
    )

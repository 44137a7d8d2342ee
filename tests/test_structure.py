"""What the code may import, and what its digests follow."""

import ast
import re
import subprocess
import sys

import pytest

from gait.files import digest
from gait.runtime import code
from gait.runtime.syntax import canonical, without_words
from tests.running import CHECKOUT


def imported_by(script, *names):
    script += f"\nimport sys\nprint(*[name for name in {names} if name in sys.modules])"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


@pytest.mark.parametrize("package", ["gait.data", "gait.models", "gait.evaluation"])
def test_the_layers_do_not_import_each_other(package):
    script = (
        f"import importlib, pkgutil, {package}\n"
        f"for module in pkgutil.iter_modules({package}.__path__, '{package}.'):\n"
        "    importlib.import_module(module.name)"
    )
    assert imported_by(script, "gait.data", "gait.models", "gait.evaluation") == [package]


def test_planning_needs_no_torch_and_help_no_numpy():
    assert not imported_by("import gait.planning.command", "torch", "matplotlib", "snakemake")
    assert not imported_by("import gait.cli.main", "torch", "numpy", "pydantic")


def test_only_descriptions_and_the_papers_stages_name_a_data_set_or_an_encoder():
    papers = re.compile(r"smvit|two_stage|planning/(scoring|report_items)")
    naming = re.compile(r"""["'](oumvlp|casia_b|casia_c|parts_gei|parts_clips)["']""")
    files = [*CHECKOUT.glob("gait/**/*.py"), *CHECKOUT.glob("rules/*")]
    others = [f for f in files if f.parent.name not in ("datasets", "recipes")]
    assert [f for f in others if naming.search(f.read_text()) and not papers.search(str(f))] == []


TOP = """
from gait import middle
from gait.low import Box
LIMIT, UNUSED = 3, 4
def stage(box: Box):
    "Words."
    hint = "try this" if box.size else ""
    log.info("Starting")
    if middle.twice(box.area()) > LIMIT:
        raise GaitError(f"Too large: {hint}")
def other():
    return 5
"""
LOW = """
class Box:
    size = 6
    def area(self):
        return 7
    def describe(self):
        return 8
"""


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        *[
            (words, "Other words", False)
            for words in ("Words.", "try this", "Starting", "Too large")
        ],
        *[(number, "0", False) for number in ("5", "8", "9")],
        *[(number, "0", True) for number in ("2", "3", "6", "7")],
        ("def other", "class New: ...  # and a comment\ndef other", False),
        ("def other", "set_seed()\ndef other", True),
        ("GaitError", "ValueError", True),
        (">", ">=", True),
    ],
)
def test_a_digest_covers_what_a_stage_uses_and_no_more(tmp_path, monkeypatch, old, new, counts):
    def digests(folder, old, new):
        files = {"top": TOP, "middle": "def twice(x): return 2 * x\nSPARE = 9", "low": LOW}
        (folder / "gait").mkdir(parents=True)
        for name, text in files.items():
            (folder / "gait" / f"{name}.py").write_text(text.replace(old, new))
        monkeypatch.setattr(code, "PACKAGE", folder / "gait")
        monkeypatch.setattr(code, "_reaches", {})
        return code.code_digests("gait.top:stage")

    assert (digests(tmp_path / "a", "", "") != digests(tmp_path / "b", old, new)) == counts


def test_a_digest_is_the_same_under_every_python():
    """Python 3.12 parses f-strings anew, and adds fields to functions and classes."""
    source = "class A:\n  def f(x, *, y=0.0): return f'{x!r:>{y}}' f\"{x['a']:03}\" u'é', x[::2]"
    assert digest(canonical(without_words(ast.parse(source)))) == "eb76cc8cb5b8bac1"

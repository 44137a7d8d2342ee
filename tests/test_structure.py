"""What the code may import, and what its digests follow."""

import subprocess
import sys

import pytest

from gait import code_digest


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
    assert not imported_by("import gait.planning.execution", "torch", "matplotlib", "snakemake")
    assert not imported_by("import gait.cli.main", "torch", "numpy", "pydantic")


def test_a_digest_follows_imports_but_not_comments(tmp_path):
    def digest(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        code_digest.code_digest.cache_clear()
        code_digest._read.cache_clear()
        return code_digest.code_digest("top", tmp_path)

    first = digest(top="import middle", middle="from low import f", low="def f(): return 1")
    assert digest(low='"""Words."""\ndef f():\n    "More."\n    return 1  # one') == first
    assert digest(unused="x = 2") == first
    assert digest(low="def f(): return 2") != first

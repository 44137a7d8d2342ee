"""`report.html`: one page that needs no other file."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import yaml
from markupsafe import Markup
from PIL import Image

from gait.names import natural_key
from gait.recipes import MODELS
from gait.reporting.results import Results, data_title
from gait.runtime.hardware import describe_machine

SECTIONS = {"leaderboard": "Leaderboard", "": "All models"} | {
    name: model.title for name, model in MODELS.items()
}


def _item(path: Path) -> dict[str, str]:
    if path.suffix == ".csv":
        return {"table": Markup(path.with_suffix(".html").read_text(encoding="utf-8"))}
    with Image.open(path) as image:
        words = {"title": image.info["Title"], "caption": image.info["Description"]}
        words["provenance"] = image.info["Comment"]
    return words | {"png": base64.b64encode(path.read_bytes()).decode()}


def render_page(
    items: list[Path],
    results: Results,
    run: str,
    settings: dict[str, Any],
    left_out: dict[str, str],
) -> str:
    sections: dict[str, list[dict[str, str]]] = {title: [] for title in SECTIONS.values()}

    def reading_order(path: Path) -> tuple[object, ...]:
        """Tables, then figures; the papers' own first, by their numbers."""
        numbered = path.stem[-1].isdigit()
        return path.suffix, not numbered, natural_key(path.stem if numbered else "")

    for path in sorted(items, key=reading_order):
        prefix = max((prefix for prefix in SECTIONS if path.stem.startswith(prefix)), key=len)
        sections[SECTIONS[prefix]].append(_item(path))
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True).render(
        run=run,
        sections={title: shown for title, shown in sections.items() if shown},
        simulated=any(facts["simulated"] for facts in results.facts),
        provenance=results.provenance(),
        digests=dict.fromkeys((data_title(f), f["digest"]) for f in results.facts),
        devices={
            results.title(f["model"]): f["devices"] for f in results.facts if f.get("devices")
        },
        machine=describe_machine(),
        settings=yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
        left_out=left_out,
    )

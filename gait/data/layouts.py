"""Path patterns such as `{subject}/{walk}/{view}/*.png`."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

from gait.errors import GaitError
from gait.names import view_label

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")
DATA_SUFFIXES = (*PICTURE_SUFFIXES, ".pkl")
FIELDS = ("subject", "walk", "view", "condition")
_SPELLINGS = {".jpg": ".jpe?g", ".jpeg": ".jpe?g", ".tif": ".tiff?", ".tiff": ".tiff?"}


class SequenceId(NamedTuple):
    """One walk of one subject seen from one view."""

    subject: str
    walk: str
    view: str
    condition: str


class Placement(NamedTuple):
    """Where a file belongs. `above` is the folder just outside the pattern, if there is one."""

    sequence: SequenceId
    is_gei: bool
    above: str


@dataclass(frozen=True)
class Layout:
    """`fields` narrows what a field may match; a pattern with no suffix takes any format.

    With `condition_letters`, so many of a walk's first letters are its condition.

    pickles: if a walk's folder may hold several, a pattern for the silhouettes' name. One that is
        named after its folder is taken too.
    others: a pattern found in the paths of the download's other kinds of data.
    by_area: whether its published frames were resized by area, and not bicubically.
    """

    dataset: str
    patterns: tuple[str, ...]
    fields: tuple[tuple[str, str], ...] = ()
    only_view: str = "any"
    condition_letters: int = 0
    only_condition: str = "nm"
    pickles: str = ""
    others: str = ""
    by_area: bool = False

    @property
    def is_untidy(self) -> bool:
        """The user's masks are tidied. Official data sets stay as they are, so scores compare."""
        return bool(self.patterns) and not self.fields

    def ignores(self, path: str) -> bool:
        """Whether a file is known to hold something other than the silhouettes."""
        if self.pickles and path.lower().endswith(".pkl"):
            folder, name = f"/{path[:-4]}".rsplit("/", 2)[-2:]
            if name != folder and not re.fullmatch(self.pickles, name):
                return True
        return bool(self.others and re.search(self.others, path))

    def named(self, subject: str, walk: str, view: str) -> SequenceId | None:
        """From a walk's three folder names, if this layout allows them."""
        found = {
            "subject": subject,
            "walk": walk,
            "view": view.zfill(3) if view.isdecimal() else view,
        }
        if all(re.fullmatch(regex, found[name], re.IGNORECASE) for name, regex in self.fields):
            return self._sequence(found)
        return None

    def place(self, path: str) -> Placement | None:
        """Match the end of a path, so that a root given too high does no harm."""
        if self.ignores(path):
            return None
        *folders, name = unicodedata.normalize("NFC", path).split("/")
        for spelling in _undoubled(tuple(folders)):
            for depth, regex, has_frames in _compile(self):
                if match := regex.fullmatch("/".join((*spelling, name)[-depth:])):
                    is_gei = not has_frames and not name.lower().endswith(".pkl")
                    above = spelling[-depth] if len(spelling) >= depth else ""
                    return Placement(self._sequence(match.groupdict()), is_gei, above)
        return None

    def _sequence(self, found: dict[str, str]) -> SequenceId:
        walk, condition = found.get("walk", "1"), found.get("condition", self.only_condition)
        if self.condition_letters:
            walk = walk.lower()
            condition = walk[: self.condition_letters]
        elif "condition" in found:
            walk = f"{condition}-{walk}"
        view = view_label(found.get("view", self.only_view))
        return SequenceId(found["subject"], walk, view, condition)


def _undoubled(folders: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
    """The folders without the doubling that unpacking leaves, in the order to try them."""
    if len(set(folders)) == len(folders):
        return (folders,)
    runs = [list(run) for _, run in groupby(folders)]
    # Subject 01 may well have a walk 01, so doubled numbers are first taken as they stand.
    numbers_kept = tuple(name for run in runs for name in (run if run[0].isdecimal() else run[:1]))
    return numbers_kept, tuple(run[0] for run in runs), folders


@cache
def _compile(layout: Layout) -> list[tuple[int, re.Pattern[str], bool]]:
    """For each pattern: its depth, its regular expression, and whether it names frames."""
    compiled = []
    for pattern in layout.patterns:
        suffix = next((s for s in DATA_SUFFIXES if pattern.lower().endswith(s)), "")
        stem = pattern.removesuffix(".*")[: -len(suffix) or None]
        regex, seen = "", set()
        for token in re.split(r"(\{\w*\}|\*)", stem):
            field = token[1:-1] if re.fullmatch(r"\{\w*\}", token) else None
            if field is None:
                regex += "[^/]*" if token == "*" else re.escape(token)
            elif field in seen:
                regex += f"(?P={field})"
            else:
                seen.add(field)
                regex += f"(?P<{field}>{dict(layout.fields).get(field, '[^/]+')})"
        regex += "\\" + _SPELLINGS.get(suffix, suffix) if suffix else r"\.[^./]+"
        has_frames = "*" in stem.rpartition("/")[2]
        compiled.append((stem.count("/") + 1, re.compile(regex, re.IGNORECASE), has_frames))
    return compiled


def own_layout(pattern: str) -> Layout:
    pattern = unicodedata.normalize("NFC", pattern).replace("\\", "/").removeprefix("./").strip("/")
    fields = re.findall(r"\{(\w*)\}", pattern)
    if "subject" not in fields or set(fields) - set(FIELDS):
        raise GaitError(
            f"The layout {pattern} must name {{subject}}, and may name {{walk}}, {{view}} and "
            "{condition}, with * for the frame: {subject}/{view}_{walk}/*.png, for example."
        )
    return Layout("own", (pattern,))

"""Commands that use a trained model."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gait
from gait.cli.options import AsJson, Encoder, ModelFile, print_json, require_suffix
from gait.errors import GaitError
from gait.progress import log

Threshold = Annotated[
    float | None, Option(help="The score to beat, in place of the one that the gallery sets.")
]
_WALK = "A folder or archive of silhouettes, a .pkl, or a GEI."


def enroll(
    gallery: Path,
    model: ModelFile,
    name: Annotated[str | None, Argument()] = None,
    walks: Annotated[list[Path] | None, Argument(help=_WALK)] = None,
    people: Annotated[
        Path | None, Option(help="Instead: a folder that holds a folder of walks for each name.")
    ] = None,
    encoder: Encoder = None,
) -> None:
    """Add a person's walks, or a folder of people, to a gallery."""
    from gait.recognition.walks import find_people, find_walks

    if people and not name:
        sources = find_people(people)
    elif name and walks and not people:
        sources = {name: walks}
    else:
        raise GaitError("Give NAME and one or more walks, or else --people FOLDER.")
    loaded, opened = gait.load_model(model, encoder), gait.Gallery(gallery)
    height = loaded.card.height
    opened.enroll(
        loaded,
        {
            name: (walk for path in paths for walk in find_walks(path, height))
            for name, paths in sources.items()
        },
    )
    enrolled = opened.people()
    print(f"{gallery} now holds {len(enrolled)} people and {sum(enrolled.values())} walks.")


def identify(
    gallery: Path,
    walks: Annotated[list[Path], Argument(help=f"{_WALK} Several are fused.")],
    model: ModelFile,
    top: Annotated[int, Option(min=1, help="How many candidates to show.")] = 5,
    threshold: Threshold = None,
    as_json: AsJson = False,
    encoder: Encoder = None,
) -> None:
    """Say who is walking, or that they are unknown."""
    loaded = gait.load_model(model, encoder)
    answer = gait.Gallery(gallery).identify(loaded, *walks, top=top, threshold=threshold)
    if answer.threshold is None:
        log.info("For a verdict, enrol 3 people or more from these cameras, or give --threshold.")
    if as_json:
        print_json(asdict(answer))
        return
    verdict = "unknown" if answer.match is None else f"match: {answer.match}"
    print(
        "no verdict"
        if answer.threshold is None
        else f"{verdict} (threshold {answer.threshold:.3f})"
    )
    for candidate in answer.candidates:
        print(f"  {candidate.score:.3f}  {candidate.name}")


def verify(
    first: Annotated[Path, Argument(help=_WALK)],
    second: Path,
    model: ModelFile,
    gallery: Annotated[
        Path | None, Option(help="People from the same cameras, who set the threshold.")
    ] = None,
    threshold: Threshold = None,
    as_json: AsJson = False,
    encoder: Encoder = None,
) -> None:
    """Score two walks, and with a gallery or a threshold say whether they are of one person."""
    if gallery and threshold is not None:
        raise GaitError("Give --gallery or --threshold, not both.")
    loaded = gait.load_model(model, encoder)
    if gallery:
        answer = gait.Gallery(gallery).verify(loaded, first, second)
    else:
        answer = loaded.verify(first, second, threshold)
    if answer.same is None:
        log.info("For a verdict, give a --gallery of 3+ people from these cameras, or --threshold.")
    if as_json:
        print_json(asdict(answer))
    elif answer.same is None:
        print(f"no verdict (score {answer.score:.3f})")
    else:
        verdict = "same person" if answer.same else "not shown to be the same person"
        print(f"{verdict} (score {answer.score:.3f}, threshold {answer.threshold:.3f})")


def list_people(gallery: Path, as_json: AsJson = False) -> None:
    """List a gallery's people."""
    people = gait.Gallery(gallery).people()
    if as_json:
        print_json(people)
    else:
        print(
            "\n".join(f"{name}\t{n} walk(s)" for name, n in people.items()) or "Nobody is enrolled."
        )


def remove(gallery: Path, names: list[str]) -> None:
    """Delete people and their data from a gallery."""
    gait.Gallery(gallery).remove(*names)
    print(f"Removed {', '.join(names)}.")


def calibrate(
    gallery: Path,
    model: ModelFile,
    false_accept_rate: Annotated[
        float, Option(help="The share of strangers' searches that may get a name.")
    ] = 0.01,
    as_json: AsJson = False,
    encoder: Encoder = None,
) -> None:
    """Choose a gallery's false-accept rate, and try it on the enrolled people."""
    report = gait.Gallery(gallery).calibrate(gait.load_model(model, encoder), false_accept_rate)
    if as_json:
        print_json(asdict(report))
        return
    accepts, rejects = report.false_accepts, report.false_rejects
    print(
        f"A false-accept rate of {100 * report.false_accept_rate:g}% among {report.people} people: "
        f"a threshold of about {report.threshold:.3f}.\nOn these people: false accepts "
        f"{'unknown, as they are too few' if accepts is None else f'{accepts:.1%}'}, false rejects "
        f"{'unknown, as nobody has two walks' if rejects is None else f'{rejects:.1%}'}."
    )


def classify(
    frames: list[Path],
    view: Annotated[str, Option(help="The frames' view, in degrees.")],
    model: ModelFile,
    as_json: AsJson = False,
) -> None:
    """Name the subject of single frames with SMViT."""
    from gait.recognition import classify as smvit

    answers = smvit.classify(model, frames, view)
    if as_json:
        print_json([asdict(answer) for answer in answers])
        return
    for answer in answers:
        print(f"{answer.frame}\t{answer.subject}\t{answer.probability:.3f}")
    if len(answers) > 1:
        votes = Counter(answer.subject for answer in answers).most_common(3)
        print(f"Votes: {', '.join(f'{count} for {subject}' for subject, count in votes)}")


def export(model: Path, out: Path, encoder: Encoder = None) -> None:
    """Write an embedding model as ONNX, with free batch and view counts."""
    from gait.recognition.export import export_onnx

    require_suffix(out, ".onnx")
    error = export_onnx(gait.load_model(model, encoder), out)
    print(f"Wrote {out}. ONNX Runtime agrees with PyTorch to {error:.0e}.")

"""CASIA-B (Yu, Tan and Tan, 2006): 124 subjects in 11 views, also with a bag and in a coat."""

from collections.abc import Sequence

from gait.data.layouts import Layout
from gait.data.partitions import Partition
from gait.data.splits import LEAST_IN_A_PART, Split, in_ratio
from gait.datasets.description import DEGREES, Dataset, Imitation

_SUBJECTS = tuple(f"{number:03}" for number in range(1, 125))


def standard_split(subjects: Sequence[str]) -> Split:
    parts = [
        tuple(subject for subject in subjects if first <= int(subject) <= last)
        for first, last in ((1, 62), (63, 74), (75, 124))
    ]
    note = "" if len(subjects) == 124 else f"only {len(subjects)} of 124 subjects"
    if min(map(len, parts)) < LEAST_IN_A_PART:
        parts, note = in_ratio(subjects, 62, 12, 50), f"{len(subjects)} subjects, split 62:12:50"
    train, validation, test = parts
    # Good models all score near 100 among 12 people.
    lent = 12 * (len(train) == 62)
    return Split(train, validation, test, note, validation_trains=True, lent_to_tuning=lent)


CASIA_B = Dataset(
    name="casia_b",
    title="CASIA-B",
    layout=Layout(
        "casia_b",
        ("{subject}/{walk}/{view}/*", "{subject}-{walk}-{view}"),
        (("subject", "[0-9]{3}"), ("walk", "(?:nm|bg|cl)-[0-9]{2}"), DEGREES),
        condition_letters=2,
    ),
    imitation=Imitation(
        views=tuple(range(0, 181, 18)),
        walks=(*(f"nm-0{n}" for n in range(1, 7)), "bg-01", "bg-02", "cl-01", "cl-02"),
        path="{subject}/{walk}/{view}/{subject}-{walk}-{view}-{frame:03}.png",
        height=96,
        absent=0.003,
    ),
    splits={"standard": standard_split},
    partition=Partition(train=_SUBJECTS[:74], test=_SUBJECTS[74:]),
    gallery=("nm-01", "nm-02", "nm-03", "nm-04"),
    published={
        "CNN-LB": {"bg": 72.4, "cl": 54.0},
        "GaitSet": {"nm": 95.0, "bg": 87.2, "cl": 70.4},
        "GaitPart": {"nm": 96.1, "bg": 90.7, "cl": 78.7},
        "GaitGL": {"nm": 97.4, "bg": 94.5, "cl": 83.6},
        "GaitBase": {"nm": 97.6, "bg": 94.0, "cl": 77.4},
    },
    in_papers=True,
    demo_subjects=40,
)

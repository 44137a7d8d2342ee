"""The threshold keeps its rate on any cameras, and still names those who are enrolled."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from gait.data.splits import Split
from gait.evaluation import open_set
from gait.evaluation.matching import cosine, unit_length
from gait.recognition.evidence import fit_strangers
from gait.recognition.gallery import Gallery
from gait.stages.package import calibration_groups

SIZE, PRIOR = 96, 0.11


def rates(people, camera, twins=False):
    """Shares named, of strangers and of the enrolled. All walks share so much of `camera`."""
    rng, strangers, enrolled = np.random.default_rng(people), [], []
    for _ in range(max(4, 600 // people)):
        everyone = camera * rng.normal(size=SIZE) + rng.normal(size=(people + 40, SIZE))
        everyone[1] = everyone[0] if twins else everyone[1]

        def walks(count, everyone=everyone):
            return unit_length(everyone[:count] + 0.4 * rng.normal(size=(count, SIZE)))

        gallery, owners = np.vstack([walks(people), walks(people)]), np.arange(2 * people) % people
        scores = open_set.best_per_person(walks(people + 40) @ gallery.T, owners)
        named = scores.max(1) > fit_strangers(gallery, owners, PRIOR).threshold(scores, 0.01)
        strangers.append(named[people:].mean())
        enrolled.append((named & (scores.argmax(1) == np.arange(people + 40)))[2:people].mean())
    return np.mean(strangers), np.mean(enrolled)


@pytest.mark.parametrize("camera", [0, 2])
@pytest.mark.parametrize("people", [3, 10, 300])
def test_strangers_stay_unknown_and_the_enrolled_are_named(people, camera):
    strangers, enrolled = rates(people, camera)
    assert strangers <= 0.015 and enrolled > 0.95


def test_people_whom_the_model_trained_on_do_not_let_strangers_in(tmp_path):
    """Training sets its own people evenly apart, and strangers then fall in between them."""
    rng, apart = np.random.default_rng(0), np.eye(4, 40)
    model = SimpleNamespace(digest="", measure=cosine, card=SimpleNamespace(calibration=None))
    model.embed_both_ways = lambda person: unit_length(person + 0.03 * rng.normal(size=(2, 40)))
    gallery = Gallery(tmp_path / "lab")
    gallery.enroll(model, {name: [person] * 2 for name, person in zip("abcd", apart, strict=True)})
    assert [gallery.identify(model, person).match for person in apart] == [*"abcd"]
    assert sum(gallery.identify(model, x).match is not None for x in rng.normal(size=(200, 40))) < 4


def test_one_person_under_two_names_does_not_shut_the_others_out():
    assert rates(6, 1, twins=True)[1] > 0.9


@pytest.mark.parametrize("degrees", [2.5, 6.5, 25])
@pytest.mark.parametrize("share", [0.6, 0.01, 1e-3])
def test_students_quantile(degrees, share):
    assert open_set.student_quantile(share, degrees) == pytest.approx(
        stats.t.isf(share, degrees), rel=0.1 if degrees < 3 else 0.01
    )


@pytest.mark.parametrize("validation_was_trained_on", [False, True])
def test_nobody_both_calibrates_and_checks(validation_was_trained_on):
    split = Split(tuple("ab"), tuple("cde"), tuple("fghij"))
    fitting, checking = calibration_groups(split, validation_was_trained_on)
    expected = ("fg", "hij") if validation_was_trained_on else ("cde", "fghij")
    assert ("".join(fitting), "".join(checking)) == expected

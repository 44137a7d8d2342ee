"""The threshold keeps its rate on any cameras, and still names those who are enrolled."""

import numpy as np
import pytest
from scipy import stats

from gait.data.splits import Split
from gait.evaluation import open_set
from gait.evaluation.matching import unit_length
from gait.recognition.evidence import fit_strangers
from gait.stages.package import calibration_groups

SIZE, PRIOR = 96, 0.11


def rates(people, camera, prior=PRIOR, twins=False):
    """Shares named, of strangers and of the enrolled. All walks share so much of `camera`."""
    rng, strangers, enrolled = np.random.default_rng(people), [], []
    for _ in range(max(4, 600 // people)):
        everyone = camera * rng.normal(size=SIZE) + rng.normal(size=(people + 40, SIZE))
        everyone[1] = everyone[0] if twins else everyone[1]

        def walks(count, everyone=everyone):
            return unit_length(everyone[:count] + 0.4 * rng.normal(size=(count, SIZE)))

        gallery, owners = np.vstack([walks(people), walks(people)]), np.arange(2 * people) % people
        scores = open_set.best_per_person(walks(people + 40) @ gallery.T, owners)
        named = scores.max(1) > fit_strangers(gallery, owners, prior).threshold(scores, 0.01)
        strangers.append(named[people:].mean())
        enrolled.append((named & (scores.argmax(1) == np.arange(people + 40)))[2:people].mean())
    return np.mean(strangers), np.mean(enrolled)


@pytest.mark.parametrize("camera", [0, 2])
@pytest.mark.parametrize("people", [3, 10, 300])
def test_strangers_stay_unknown_and_the_enrolled_are_named(people, camera):
    strangers, enrolled = rates(people, camera)
    assert strangers <= 0.015 and enrolled > 0.95


def test_a_model_without_a_spread_of_its_own_is_stricter_with_few_people():
    assert rates(3, 2, prior=0)[0] <= 0.015 and rates(3, 2, prior=0)[1] < rates(3, 2)[1]
    assert rates(10, 2, prior=0)[1] > 0.95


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

from itertools import combinations

import numpy as np
import pytest

from lib.identify.diagnoses import fit_each
from lib.identify.experiments import Experiment, Multisine, Sine
from lib.identify.mystery import FAULTS, NOISE, Mystery, RuleError, student
from lib.identify.signals import HeldOut
from lib.systems import joint

WIDE = Multisine([1.1, 0.3], [0.9, 4.0], posture=0.15)


def sound_strategy(run):
    """It is handed the means to run experiments, and so sees nothing but their records."""
    # Delivered torque keeps the actuator out, so the mechanical terms can be judged alone.
    delivered = run(Experiment(WIDE, 10))
    found = student(["payload", "viscous", "coulomb", "contact"]).fit(delivered).estimates
    named = [e.name for e in found if abs(e.value - joint.model.params.get(e.name, 0)) > 2 * e.margin]
    both = [delivered, run(Experiment(WIDE, 10, torque="commanded"))]
    delay = student([*named, "delay"]).fit(both)["delay"]
    return student([*named, "delay"] if delay.value > 2 * delay.margin else named).fit(both)


def test_sound_strategy_solves_what_fitting_everything_does_not():
    reveals, sound, naive = [], [], []
    for seed in range(100):
        careful, hasty = Mystery(seed), Mystery(seed)
        sound.append(careful.submit(sound_strategy(careful.run)).values)
        naive.append(hasty.submit(student(list(FAULTS)).fit(hasty.records)).values)
        reveals.append(careful.reveal())
    assert sum(reveal.solved for reveal in reveals) >= 95
    assert np.median(naive) > 3 * np.median(sound)
    assert np.sum(np.array(naive) > 1.5 * np.array(sound)) > 50
    assert {len(reveal.faults) for reveal in reveals} == {1, 2}
    assert {name for reveal in reveals for name in reveal.faults} == set(FAULTS)


def test_solving_takes_both_the_names_and_the_prediction():
    first = Mystery(0)
    first.submit(sound_strategy(first.run))
    faults = list(first.reveal().faults)
    assert "contact" in faults  # The opening run never reaches the pad.

    untested = Mystery(0)
    untested.submit(student(faults).fit(untested.records))
    assert untested.reveal().named_correctly and not untested.reveal().solved

    hedged = Mystery(0)
    error = hedged.submit(student(list(FAULTS)).fit(hedged.run(Experiment(WIDE))))
    assert error.values < 1.1 * hedged.reveal().best_error.values and not hedged.reveal().solved


def test_steps_come_in_order_and_within_budget():
    mystery = Mystery(3, budget=1)
    for early in (mystery.reveal, lambda: mystery.held_out):
        with pytest.raises(RuleError, match="until you call submit"):
            early()
    with pytest.raises(ValueError, match="rig's"):
        mystery.run(Experiment(Sine(2, 1)))
    assert mystery.remaining == 1
    mystery.run(Experiment(WIDE))
    with pytest.raises(RuleError, match="budget is spent"):
        mystery.run(Experiment(WIDE))
    fit = student(["payload"]).fit(mystery.records)
    assert type(mystery.submit(fit)) is HeldOut
    with pytest.raises(RuleError, match="has been submitted"):
        mystery.run(Experiment(WIDE))


def test_repeating_a_step_is_harmless_and_a_different_submission_is_refused():
    mystery = Mystery(3, budget=2)
    record = mystery.run_once(Experiment(WIDE))
    assert mystery.run_once(Experiment(WIDE)) is record and mystery.remaining == 1
    score = mystery.submit(student(["payload", "delay"]).fit(mystery.records)).values
    verdict = repr(mystery.reveal())

    assert mystery.run_once(Experiment(WIDE)) is record
    assert mystery.submit(student(["delay", "payload"]).fit(mystery.records)).values == pytest.approx(score)
    for terms, records in [(["payload"], mystery.records), (["payload", "delay"], record)]:
        with pytest.raises(RuleError, match="different one would be tuned"):
            mystery.submit(student(terms).fit(records))
    assert repr(mystery.reveal()) == verdict


def test_run_spends_a_run_on_a_repeat_and_gets_fresh_noise():
    mystery = Mystery(3, budget=2)
    first, second = (mystery.run(Experiment(WIDE))["torque"].values for _ in range(2))
    assert np.std(first - second) == pytest.approx(np.sqrt(2) * NOISE, rel=0.1) and mystery.remaining == 0


def played(seed, terms, *motions):
    mystery = Mystery(seed)
    for motion in motions:
        mystery.run(Experiment(motion, torque="commanded"))
    mystery.submit(student(terms).fit(mystery.records))
    return mystery


def test_the_verdict_prints_the_players_score_beside_the_truth():
    mystery = played(2024, ["payload"], Sine(0.6, 2.0, posture=0.4))
    reveal, exam = mystery.reveal(), mystery.held_out
    q, v, a, torque = (exam[name].values for name in ("angle", "velocity", "acceleration", "torque"))
    mass = reveal.fit["payload"].value
    model = (0.8 + mass * 0.5**2) * a + 0.12 * v + (1.4 + mass * 9.81 * 0.5) * np.sin(q)
    text = repr(reveal)
    assert text.startswith(f"Your score: {np.sqrt(np.mean((model - torque) ** 2)):.3f} N·m RMS [held out]")
    assert all(f"{true.values:#.3g}" in text for true in reveal.faults.values())
    assert "Not solved: wrong names." in text and "array" not in text


@pytest.mark.parametrize(
    ("terms", "motions", "words"),
    [  # Seed 8 has viscous friction and a pad.
        (["viscous", "contact"], [WIDE], "Solved. You named exactly"),
        (["viscous"], [], "wrong names. No run excited the pad"),
        (["viscous"], [WIDE], "wrong names. You missed the pad"),
        (["viscous", "contact"], [], "poor values. No run excited the pad"),
        (["viscous", "contact", "coulomb"], [WIDE], "wrong names. There is no dry friction"),
        (["viscous", "contact", "delay", "payload"], [WIDE], "There is no delay and no payload"),
    ],
)
def test_the_verdict_says_why(terms, motions, words):
    reveal = played(8, terms, *motions).reveal()
    assert words in f"{reveal.verdict} {reveal.explanation}"


def test_the_verdict_names_every_fault_that_was_not_excited():
    explanation = played(13, ["delay", "contact"]).reveal().explanation
    assert "No run excited the delay" in explanation and "No run excited the pad" in explanation


def test_the_verdict_credits_no_runs_when_none_were_made():
    unaided, aided = (played(2, ["payload", "viscous"], *motions).reveal() for motions in ([], [WIDE]))
    assert unaided.solved and "the routine test alone measured" in unaided.explanation
    assert aided.solved and "your runs measured" in aided.explanation


@pytest.mark.parametrize("seed", [7, 13, 22])
def test_diagnoses_fitted_together_are_those_fitted_one_by_one(seed):
    mystery, test = Mystery(seed), played(seed, []).held_out
    mystery.run(Experiment(Sine(0.45, 2.6)))
    mystery.run(Experiment(Sine(0.25, 6), 3, torque="commanded"))
    diagnoses = [terms for count in (1, 2) for terms in combinations(FAULTS, count)]
    for records in (mystery.records[:1], mystery.records):
        for terms, quick in zip(diagnoses, fit_each(diagnoses, records), strict=True):
            fit = student(terms).fit(records)
            assert (quick.unresolved, quick.unexcited) == (fit.unresolved, fit.unexcited)
            assert quick.predict(test).values == pytest.approx(fit.predict(test).values, abs=1e-9)
            if not fit.unresolved:
                white = student(terms).fit(records, resolution=0).estimates
                assert [e.margin for e in quick.estimates] == pytest.approx([e.margin for e in white])


@pytest.mark.parametrize(
    ("seed", "terms", "words"),
    [(21, ["viscous"], "little more than noise without it"), (22, ["viscous", "delay"], "did not separate")],
)
def test_the_verdict_knows_when_a_delay_passed_for_friction(seed, terms, words):
    mystery = Mystery(seed)
    mystery.submit(student(terms).fit(mystery.run(Experiment(Sine(0.1, 5), 3, torque="commanded"))))
    assert words in mystery.reveal().explanation

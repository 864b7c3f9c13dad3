import numpy as np
import pytest

from lib.identify.experiments import Experiment, Multisine, Sine
from lib.identify.mystery import FAULTS, Mystery, RuleError, student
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
        mystery.submit(fit)

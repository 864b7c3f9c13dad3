"""A snapshot answers as the notebook did when it was taken, and leaves the notebook alone."""

import inspect

import numpy as np
import pytest

from lib.dynamics import StaleModelError
from lib.widgets.snapshot import snapshot

IMPORTS = """
import abc, collections, dataclasses, enum, functools, random, threading, types, typing
import numpy as np
from lib.dynamics import *
"""


def run(source):
    """Run `source` as a notebook would, and return its globals."""
    names = {"__name__": "__main__"}
    exec(IMPORTS + source, names)
    return names


def wipe(names):
    names.update(dict.fromkeys(name for name in names if not name.startswith("__")))


READER = "k = 2\ndef read(*_): return k\n"
# Each defines f() = 2, and then makes it 5.
CHANGES = {
    "global": ("f = lambda: sum(read() for _ in [0])", "k = 5"),
    "function": ("f = lambda: read()", "def read(): return 5"),
    "builtin": ("f = lambda: abs(-2)", "abs = lambda x: 5"),
    "closure": (
        "def make(a):\n def put(b):\n  nonlocal a; a = b\n return lambda: a, put\nf, put = make(2)",
        "put(5)",
    ),
    "default": ("def f(g=read): return g()", "k = 5"),
    "keyword default": ("a = [2]\ndef f(*, a=a): return a[0]", "a[0] = 5"),
    "containers": ("p = {'a': [(read,)]}\nf = lambda: p['a'][0][0]()", "k = 5"),
    "function as key": ("p = {read: 0}\nf = lambda: p[read] + next(iter(p))()", "k = 5"),
    "set": ("p = {2}\nf = lambda: max(p)", "p.add(5)"),
    "deque": ("p = collections.deque([2], 1)\nf = lambda: p[0] * p.maxlen", "p.append(5)"),
    "defaultdict": ("p = collections.defaultdict(read)\nf = lambda: p[object()]", "k = 5"),
    "ordered": ("p = collections.OrderedDict(a=5, b=2)\nf = lambda: [*p.values()][1]", "p.move_to_end('a')"),
    "circle": ("p = [2]; p.append((p,))\nf = lambda: p[1][0][0]", "p[0] = 5"),
    "chain": ("p = a = [2]\nfor _ in range(5000): p = [p]\nf = lambda p=p: a[0]", "a[0] = 5"),
    "array": ("a = np.array([2.0])\nf = lambda: a[0]", "a += 3"),
    "read-only view": ("a = np.array([2.0]); b = np.broadcast_to(a, 3)\nf = lambda: b[2]", "a += 3"),
    "array of functions": ("a = np.array([read])\nf = lambda: a[0]()", "k = 5"),
    "sparse": ("import scipy.sparse as s\na = s.csr_array([[2]])\nf = lambda: a[0, 0]", "a[0, 0] = 5"),
    "method of a dict": ("p = {0: 2}; get = p.get\nf = lambda: get(0)", "p[0] = 5"),
    "partial": ("f = functools.partial(lambda g, h: (g() + h()) / 2, read, h=read)", "k = 5"),
    "vectorize": ("g = np.vectorize(read, otypes=[float]); g([0])\nf = lambda: g([0])[0]", "k = 5"),
    "decorator": ("f = functools.wraps(read)(lambda *a, g=read: g())", "k = 5"),
    "function attribute": ("def f(): return f.a\nf.a = 2", "f.a = 5"),
    "recursion": ("def f(n=3): return f(n - 1) if n else k", "k = 5"),
    "cached recursion": ("@functools.cache\ndef f(n=3): return f(n - 1) if n else k", "k = 5"),
    "namespace": ("p = types.SimpleNamespace(a=2)\nf = lambda: p.a", "p.a = 5"),
    "method": ("class C:\n def at(self): return k\nf = C().at", "k = 5"),
    "class attribute": ("class C: a = 2\nf = lambda: C().a", "C.a = 5"),
    "super": (
        "class B(abc.ABC):\n @abc.abstractmethod\n def at(self): return k * isinstance(self, C)\n"
        "class C(B):\n def at(self): return super().at()\nf = C().at",
        "k = 5",
    ),
    "descriptors": (
        "class C:\n a = property(read); b = staticmethod(read); c = classmethod(read)\n"
        " d = functools.cached_property(read)\nf = lambda: (C().a + C.b() + C.c() + C().d) / 4",
        "k = 5",
    ),
    "slots": ("class C: __slots__ = ('a', 'b')\nc = C(); c.a = 2\nf = lambda: c.a", "c.a = 5"),
    "dataclass": (
        "@dataclasses.dataclass(frozen=True)\nclass C:\n a: int = 1\n def at(self): return self.a * k\n"
        "c = C(3); p = {C(): 0}\nf = lambda: dataclasses.replace(c, a=1).at() + p[C()]",
        "k = 5",
    ),
    "named tuple": (
        "class C(typing.NamedTuple):\n a: int\n def at(self): return self.a * k\n"
        "c = C(3)\nf = lambda: c._replace(a=1).at()",
        "k = 5",
    ),
    "model": (
        "m = Model(lambda x, u, t: k * x, 1)\nf = lambda: m([1])[0]",
        "k = 5; m = Model(m.function, 1)",
    ),
}


@pytest.mark.parametrize(("before", "change"), CHANGES.values(), ids=CHANGES)
def test_a_copy_keeps_its_answer_and_a_new_copy_has_the_new_one(before, change):
    names = run(READER + before)
    (old,) = snapshot((names["f"],))
    exec(change, names)
    assert names["f"]() == 5
    (new,) = snapshot((names["f"],))
    wipe(names)
    assert (old(), new()) == (2, 5)


def test_signatures_and_names_are_kept():
    names = run(
        "def draw(ax, /, gain: float = 2.0, *more, log=False) -> dict: pass\n"
        "class C:\n def __call__(self, gain): pass\n"
        "things = draw, functools.lru_cache(3)(draw), functools.partial(draw, 0), C(), C().__call__"
    )
    copies = snapshot(names["things"])
    assert list(map(inspect.signature, copies)) == list(map(inspect.signature, names["things"]))
    assert (copies[0].__name__, copies[1].__name__, copies[1].cache_info().maxsize) == ("draw", "draw", 3)


def test_what_was_shared_stays_shared_among_the_copies_only():
    names = run(
        "count, a = 0, np.zeros(1)\ndef add():\n global count; count += 1\n"
        "things = add, lambda: (count, a), None, [a]"
    )
    add, read, nothing, (choice,) = snapshot(names["things"])
    add()
    assert (read()[0], names["count"], nothing) == (1, 0, None)
    assert read()[1] is choice is not names["a"]


def test_a_cache_is_neither_inherited_nor_filled_for_the_original():
    names = run("k = 1\nf = functools.cache(lambda x: k * x)\nf(1)\nk = 2")
    (f,) = snapshot((names["f"],))
    names["k"] = 3
    assert (f(1), f(2), f(2), names["f"](2)) == (2, 4, 4, 6)
    assert f.cache_info().hits == 1


@pytest.mark.parametrize("make", ["np.random.default_rng", "np.random.RandomState", "random.Random"])
def test_a_random_generator_has_its_own_stream(make):
    names = run(f"rng = {make}(1)\nthings = lambda: rng.random(), rng.random\ntwin = {make}(1)")
    f, method = snapshot(names["things"])
    expected = [names["twin"].random() for _ in range(2)]
    assert [names["rng"].random() for _ in range(2)] == expected
    assert [f(), method()] == expected


def test_what_cannot_be_copied_is_shared(tmp_path):
    names = run(
        "import io, ipywidgets\nclass Box(ipywidgets.IntSlider): pass\nclass Side(enum.Enum): LEFT = 1\n"
        "class Text(io.StringIO): pass\n"
        "things = [np, threading.Lock(), (i for i in [1]), ipywidgets.Button(), Box(), Side.LEFT, Text()]"
    )
    with (tmp_path / "log").open("w") as file:
        names["things"].append(file)
        (f,) = snapshot((eval("lambda: things", names),))
    assert list(map(id, f())) == list(map(id, names["things"]))


DECAY = "k = 2\ndef rate(x, u, t, gain=1.0): return gain * u - k * x**2\nmodel = Model(rate, 1, 1)\n"


def test_a_model_keeps_its_answers_while_the_original_is_refused():
    names = run(
        DECAY + "things = model, explicit_step(model, 0.1, 'euler'), implicit_step(model, 1.0), "
        "closed_loop(model, lambda x, u, t: k * x), lambda: simulate(model, [1], None, 1)"
    )
    model, step, implicit, loop, motion = snapshot(names["things"])
    names["k"] = 5
    assert model.hessian([1])[0, 0, 0] == -4
    assert model.function(1, 0, 0) == -2
    assert model.with_params(gain=3)([1], [1]) == 1
    assert (step([1])[0], implicit([1])[0], loop([3])[0]) == pytest.approx((0.8, 0.5, -12))
    assert motion().final[0] == pytest.approx(1 / 3)
    for original in names["things"][:4]:
        with pytest.raises(StaleModelError):
            original([1])


def test_a_model_that_was_already_stale_is_still_refused():
    (model,) = snapshot((run(DECAY + "k = 5")["model"],))
    with pytest.raises(StaleModelError):
        model([1])


def test_recording_a_copy_does_not_excuse_a_stale_original():
    names = run(DECAY + "build = lambda: Model(rate, 1, 1)")
    (build,) = snapshot((names["build"],))
    exec("k = 3; model = build()", names)
    assert build()([1]) == -2
    names["k"] = 4
    with pytest.raises(StaleModelError):
        names["model"]([1])


def test_a_motion_still_belongs_to_its_variations():
    names = run(
        DECAY + "from lib.sensitivity import first_variation\n"
        "motion = simulate(model, [1], lambda t: 0 * k, 1); eta = first_variation(motion, initial=[1])\n"
        "things = motion, eta, lambda: motion.output(lambda x, u, t: k * x, 1.0)"
    )
    motion, eta, output = snapshot(names["things"])
    wipe(names)
    assert eta.reference is motion
    assert (eta.final[0], output()[0], motion.model.function(1, 0, 0)) == pytest.approx((1 / 9, 2 / 3, -2))


def test_a_problem_and_its_controller_keep_their_cost_and_limits():
    names = run(
        "from lib.control import MPC, Problem\nk = 3\nstep = Step(lambda x, u, t: x + u, 1, 1)\n"
        "problem = Problem(step, 1, lambda x, u, t: u @ u, lambda x, u, t: k * x @ x, lower=-9, upper=9)\n"
        "mpc = MPC(problem)"
    )
    (mpc,) = snapshot((names["mpc"],))
    exec("k = 1; problem.lower = np.array([-0.1])", names)
    mpc.start([1.0])
    assert np.ravel(mpc([1.0]).u)[0] == pytest.approx(-3 / 4)  # The least of u² + 3 (1 + u)².


def test_an_oracle_and_a_student_keep_the_readers_mechanism():
    names = run(
        "from lib.identify import Experiment, Oracle, Sine, Student\n"
        "from lib.systems.mechanism import Joint, Mechanism, Parameter\nk = 2\n"
        "rotor = Mechanism([Joint('shaft')], [Parameter('inertia', 'kg·m²', 'inertia', 0.5)],\n"
        "    lambda q, v, a, inertia: {'inertia': k * inertia * a})\n"
        "oracle, student = Oracle(rotor), Student(rotor, ['inertia'])\n"
        "f = lambda: oracle.run(Experiment(Sine(0.3, 2.0), 4.0)).record"
    )
    f, student = snapshot((names["f"], names["student"]))
    wipe(names)
    record = f()
    np.testing.assert_allclose(record["torque"].values, record["acceleration"].values, atol=1e-6)
    assert student.fit(record).estimates[0].value == pytest.approx(0.5)


def test_recordings_and_finished_results_are_not_duplicated():
    names = run(
        DECAY + "from lib.identify import Observed\nfrom lib.systems.chain import Link\n"
        "from lib.systems.planar import planar_arm\n"
        "things = simulate(model, [1], None, 1), Observed('angle', [1, 2]), "
        "planar_arm({'arm': Link(1.0, 1.0, 0.5, 0.4)})"
    )
    (motion, signal, arm), originals = snapshot(names["things"]), names["things"]
    assert motion.model._recording is names["model"]._recording
    assert motion._state is originals[0]._state
    assert signal.values is originals[1].values
    assert arm is originals[2]

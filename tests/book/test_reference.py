import sys
import types

import pytest

from tangents.book import reference


def test_an_entry_has_its_call_its_docstring_and_its_methods():
    text = reference.entries("lib.dynamics", ["simulate", "Model", "BlowUpError"])
    assert "lib.dynamics.simulate(model, x0, u, span, *, breakpoints=(), tolerance=1e-10)" in text
    assert "`.with_params(**changes)`: A copy" in text
    assert "escapes to infinity" in text and "BlowUpError(" not in text


def test_mathematics_in_a_docstring_is_not_taken_for_markup():
    assert r"\[i, j, k\]" in reference.entries("lib.dynamics", ["Differentiable"])


def test_an_indented_block_is_left_as_it_is():
    assert "    J = m ℓ ℓᵀ + [[I_a + m_g" in reference.entries("lib.systems", ["flexible_swing"])


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("def thing(): pass", "thing"),
        ("@__import__('dataclasses').dataclass\nclass thing:\n x: int", "thing"),
        ("class thing:\n 'Has one.'\n @property\n def size(self): pass", "thing.size"),
    ],
)
def test_a_public_name_without_a_docstring_is_refused(source, name, monkeypatch):
    module = types.ModuleType("lib.probe")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(source, vars(module))
    with pytest.raises(reference.UndocumentedError, match=f"^{name}$"):
        reference.entries(module.__name__, ["thing"])

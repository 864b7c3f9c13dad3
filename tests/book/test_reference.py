from tangents.book import reference


def test_an_entry_has_its_call_its_docstring_and_its_methods():
    text = reference.entries("lib.dynamics", ["simulate", "Model", "BlowUpError"])
    assert "lib.dynamics.simulate(model, x0, u, span, *, breakpoints=(), tolerance=1e-10)" in text
    assert "`.with_params(**changes)`: A copy" in text
    assert "escapes to infinity" in text and "BlowUpError(" not in text


def test_mathematics_in_a_docstring_is_not_taken_for_markup():
    assert r"\[i, j, k\]" in reference.entries("lib.dynamics", ["Differentiable"])

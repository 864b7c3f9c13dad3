import json

import pytest
from nbformat import v4

from tangents.book.notebook_files import save


def edition(text):
    return v4.new_notebook(cells=[v4.new_code_cell(text, id="only")])


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "part" / "lesson.ipynb"
    assert save(edition("ε = 1"), path) == "written"
    return path


def test_an_untouched_notebook_follows_the_book(path):
    assert save(edition("ε = 1"), path) == "current"
    assert save(edition("ε = 2"), path) == "written"
    assert "ε = 2" in path.read_text(encoding="utf-8")


def test_line_endings_and_a_byte_order_mark_are_not_edits(path):
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert save(edition("ε = 2"), path) == "written"


@pytest.mark.parametrize(
    "edit",
    [
        lambda notebook: notebook["cells"][0].update(source="my answer"),
        lambda notebook: notebook["cells"][0].update(execution_count=1),
        lambda notebook: notebook["metadata"].update(authors=["me"]),
        lambda notebook: notebook["metadata"]["tangents"].update(version=2),
    ],
)
def test_an_edited_notebook_is_kept_and_a_newer_edition_is_mentioned(path, edit):
    notebook = json.loads(path.read_text(encoding="utf-8"))
    edit(notebook)
    path.write_text(json.dumps(notebook), encoding="utf-8")
    before = path.read_bytes()
    assert save(edition("ε = 1"), path) == "kept"
    assert save(edition("ε = 2"), path) == "kept, outdated"
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b'{"metadata": {"tangents": 1}}', b"\xff\xfe{\x00"])
def test_any_other_file_is_kept(path, content):
    path.write_bytes(content)
    assert save(edition("ε = 2"), path) == "kept"
    assert path.read_bytes() == content

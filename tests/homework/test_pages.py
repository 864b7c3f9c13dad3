"""The hand-out and the written answers, in a browser."""

import base64
import io
import json
import zipfile

import pytest
from matplotlib.image import imsave

from tangents.homework import typesetting
from tests.homework.classroom import Notebook, assign, find, grades, page, tangents

VALUE, WRITTEN = "wrist-push", "which-inputs-add"
ROSTER = "Student No.,Name,Email\n0071234,Étudiante Première,ep1@example.org\n0079876,Second Student,\n"


def download(tab, out, id_):
    tab.goto((out / "hand-out.html").as_uri())
    tab.get_by_label("Your Student No.").fill(id_)
    with tab.expect_download() as started:
        tab.keyboard.press("Enter")
    return started.value.suggested_filename, started.value.path().read_bytes()


def assigned(tmp_path, *exercises):
    (tmp_path / "roster.csv").write_text(ROSTER, encoding="utf-8")
    tangents("assign", *exercises, "--roster", tmp_path / "roster.csv", "--out", tmp_path / "hw1")
    return tmp_path / "hw1"


def test_a_student_takes_their_own_notebook_from_the_hand_out(tmp_path, new_page):
    out, tab = assigned(tmp_path, VALUE), new_page(viewport={"width": 390, "height": 800})
    secret = (out / "key" / "secret.txt").read_text(encoding="utf-8").strip()
    for private in (secret, "0071234", "0079876", "Premi", "Second", "example.org", "SimpleNamespace"):
        assert private not in page(out, "hand-out")

    for student, typed in [("0071234", " EP1@example.org "), ("0079876", "0079876")]:
        name, content = download(tab, out, typed)
        assert name == "hw1.ipynb" and b"Premi" not in content and b"Second" not in content
        notebook = Notebook(out, student)
        right = notebook.value(VALUE)
        notebook.json = json.loads(content)
        notebook.cells = notebook.json["cells"]
        assert notebook.value(VALUE) == right
        notebook.answer(VALUE, f"{find(VALUE).answer.name} = {right}").save(
            tmp_path / "in" / student[-1] / name
        )
    tangents("grade", out, tmp_path / "in")
    assert [(row["total"], row["notes"]) for row in grades(out).values()] == [("1", "")] * 2

    tab.get_by_label("Your Student No.").fill("71234")
    tab.get_by_role("button").click()
    tab.get_by_text("There is no notebook for “71234”").wait_for()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390


def test_tables_come_with_the_notebook(tmp_path, new_page):
    out = assigned(tmp_path, "mystery-joint-prediction")
    name, content = download(new_page(), out, "0079876")
    archive, released = zipfile.ZipFile(io.BytesIO(content)), out / "release" / "0079876"
    assert name == "hw1.zip" and sorted(archive.namelist()) == sorted(
        path.name for path in released.iterdir()
    )
    assert all(archive.read(table.name) == table.read_bytes() for table in released.glob("*.csv"))


def test_a_written_answer_shows_its_picture_and_all_its_text_typeset(tmp_path, new_page):
    out, picture = assign(tmp_path, [WRITTEN], ["a"]), io.BytesIO()
    imsave(picture, [[(7 * x * y + x**3) % 251 for x in range(300)] for y in range(200)])
    uri = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    assert len(uri) > 20_000
    answer = (
        f'**Before** $\\frac{{a_1}}{{b_2}}$\n\n![image.png]({uri})\n\nBetween <img src="{uri}" width=9> after'
    )
    Notebook(out, "a").answer(WRITTEN, answer + "\n\n$$" + "x+" * 99 + "1$$").save(
        tmp_path / "in" / "a.ipynb"
    )
    tangents("grade", out, tmp_path / "in")
    tab = new_page(viewport={"width": 390, "height": 800})
    for name in ("written-answers", "feedback/a"):
        tab.goto((out / f"{name}.html").as_uri())
        work = tab.locator(".work")
        assert work.locator("img").evaluate_all("all => all.map(img => img.naturalWidth)") == [300, 300]
        assert all(word in work.inner_text() for word in ("Before", "Between", "after"))
        above, below = (part.bounding_box() for part in work.locator("mfrac > *").all())
        assert above["y"] + above["height"] <= below["y"] + 1
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) ![b](https://example.invalid/b.png) <https://example.invalid>",
        r"$\text{<img src=x onerror=alert(1)>}$ $\href{javascript:alert(1)}{x}$ $\style{position:fixed}{x}$",
        r"$$a <b onclick=alert(1)> \frac{$$ $\newcommand{\a}{\a\a}\a$",
        '![a](data:image/png;base64,AAAA" onerror="alert(1))',
    ],
)
def test_markup_in_an_answer_stays_text(text, new_page):
    tab = new_page()
    tab.set_content(typesetting.prose(text))
    found = tab.locator("body *").evaluate_all(
        "all => all.flatMap(e => [e.localName, ...e.getAttributeNames()])"
    )
    assert not {"script", "a", "b", "href", "style", "onerror", "onclick"} & set(found)
    assert tab.locator("img:not([src^='data:image/'])").count() == 0 and tab.inner_text("body")

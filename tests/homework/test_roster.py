import csv
import io

import openpyxl
import pytest

from lib.errors import UserError
from tangents.homework import roster, spreadsheets

CLEAN = "id,name\n007,Étudiante A\n0120,Student B\n"


@pytest.fixture
def read(tmp_path):
    def read(content, id_column=None):
        (tmp_path / "class.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return roster.read(tmp_path / "class.csv", id_column).students

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        f"Control, spring term\nName: group 1\n\n{CLEAN},\n\nTotal: 2 students\n",
        'sep=;\n;NAME ; Student No.\n;Étudiante\u00a0A ;="007"\n;"Student B"; 0120\n',
        # Canvas, then Moodle.
        "Student,ID,SIS User ID,SIS Login ID,Section\n,,,,Manual Posting\n    Points Possible,,,,\n"
        'Étudiante A,51,007,a,X\nStudent B,52,0120,b,X\n"Student, Test",99,,f00,X\n',
        "LastName,FirstName,ID,SIS User ID,Section,Quiz (7)\n,,,,,Manual Posting (scores hidden from instructors)\n"
        "    Points Possible,,,,,5.00\nA,Étudiante,51,007,X,\nB,Student,52,0120,X,\nStudent,Test,99,,X,\n",
        '"First name","Last name","ID number","Email address"\nÉtudiante,A,007,a@example.org\nStudent,B,0120,\n',
    ],
    ids=range(9),
)
def test_exports_read_as_the_clean_file_does(read, content):
    assert [(s.id, s.name) for s in read(content)] == [("007", "Étudiante A"), ("0120", "Student B")]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Первая Студентка", "Второй Студент", "Третий Слушатель"]),
        ("cp932", ["学生 いちろう", "生徒 はなこ", "受講者 さぶろう"]),
    ],
)
def test_other_alphabets_are_read(read, encoding, names):
    names = [*names, *(f"Student Number {n}" for n in range(40))]
    text = "id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names))
    assert [student.name for student in read(text.encode(encoding))] == names


def test_an_id_that_starts_like_a_footer_is_a_student(read):
    ids = ["note", "source.li", "printed", "total-7"]
    assert [
        s.id for s in read("\n".join(["id", *ids, "Total", "Printed on Monday", "Source: registry"]))
    ] == ids


def test_a_whole_number_saved_as_a_decimal_is_that_number(read):
    assert [s.id for s in read("id\n1001.0\n1002.00\n10.5\na.0\n")] == ["1001", "1002", "10.5", "a.0"]


def test_a_workbook_reads_as_it_looks(read):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [["Control, spring"], [], ["Student ID", "Name"], [7, "Étudiante A"], [1001.0, "B"], ["012"]]:
        book.active.append(row)
    book.active["A4"].number_format = "000"
    book.save(saved)
    assert [(s.id, s.name) for s in read(saved.getvalue())] == [
        ("007", "Étudiante A"),
        ("1001", "B"),
        ("012", ""),
    ]


def test_an_empty_id_column_is_passed_over_and_another_can_be_chosen(read):
    text = "Name,ID number,Email address,Seat\nStudent A,,a@example.org,F1\n"
    assert read(text)[0].id == "a@example.org"
    assert read(text, "seat") == [roster.Student("F1", "Student A", ["a@example.org"])]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("Class list\n\nid\nab1\nb\nAB1\n", "row 6: the id 'AB1' is also in row 4"),
        (CLEAN + ",Student C\n", "row 4: 'id' is empty"),
        (CLEAN + "1.23457E+11,Student C\n", "row 4: a spreadsheet has rounded"),
        (CLEAN + "3,C, Student\n", "row 4: there are more entries"),
        (CLEAN + '3,"Student C\n4,Student D\n', "row 4: an entry runs over several rows"),
        ("007,Student A\n", "no header row"),
        ("", "no header row"),
        ("name,seat\nStudent A,F1\n", "--id-column one of: 'name', 'seat'"),
        ("id,name\n", "lists 0 students"),
        ("id\n" + "\n".join(map(str, range(2001))), "1 to 2000"),
        (b"PK\x03\x04", "Save it as CSV"),
        (b"id\n" * 2_000_000, "limit of 5 MB"),
    ],
    ids=range(12),
)
def test_refusals_name_the_cause(read, content, complaint):
    with pytest.raises(UserError, match=complaint):
        read(content)


def test_no_text_becomes_a_formula_whichever_separator_is_assumed():
    texts = ["=1+1", "+1", "-1", "@A1", " =1", "a;=1", "a\t=1"]
    written = spreadsheets.to_csv([["x", text] for text in texts])
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(written), delimiter=separator) for cell in row]
        assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)
    assert [spreadsheets.unescaped(row[1]) for row in csv.reader(io.StringIO(written))] == texts

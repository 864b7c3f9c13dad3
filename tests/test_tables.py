import pytest

from lib import tables
from lib.errors import UserError

WESTERN = "id;name;angle (°);torque (N·m)\r\n1;Étudiante A;1,5;–2\r\n"
SAVED = [
    *((WESTERN, name) for name in "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252".split()),
    ("id,name\n1,Студент Первый\n2,Студентка Вторая\n", "cp1251"),
    ("id,name\n1,学生いち\n2,学生に\n", "cp932"),
    ("id,name\n1,学生甲\n2,学生乙\n3,学生丙\n", "gb18030"),
    ("a,b\n" * 60_000 + "é,c\n", "cp1252"),
    ("время,угол,момент\n" + "0.01,0.37,1.25\n" * 20_000, "cp1251"),
    ("時間,角度,トルク\n" + "0.01,0.37,1.25\n" * 20_000, "cp932"),
    ("", "utf-8"),
]


@pytest.mark.parametrize(("text", "encoding"), SAVED, ids=[name for _, name in SAVED])
def test_text_reads_the_same_however_it_was_saved(text, encoding):
    assert tables.decode(text.encode(encoding), "class.csv") == text


def test_a_given_encoding_overrules_the_guess():
    text = "id,name\n1,Studentka Čtvrtá\n"
    assert tables.decode(text.encode("cp1250"), "class.csv", "cp1250") == text
    assert tables.decode(text.encode("utf-8-sig"), "class.csv", "UTF8") == text


@pytest.mark.parametrize(
    ("content", "encoding", "complaint"),
    [
        (b"PK\3\4\0\0\0\0", None, "not a text file"),
        (WESTERN.encode("cp1252"), "utf-8", "is not utf-8 text"),
        (b"id", "klingon", "no encoding 'klingon'"),
        (b"id", "hex", "no encoding 'hex'"),
    ],
)
def test_refusals_name_the_cause(content, encoding, complaint):
    with pytest.raises(UserError, match=f"class.csv.* {complaint}.*--encoding"):
        tables.decode(content, "class.csv", encoding)


def header_of(text):
    readings = {separator: tables.split(text, separator, "class.csv") for separator in ",;"}
    return tables.find_header(readings, lambda cells: len({"id", "name", "student"}.intersection(cells)))


def test_the_header_is_the_first_row_with_the_most_headings():
    assert header_of('name;group 1\n\n"seat,\nrow"; id ;name\n') == tables.Header(
        ";", 3, ["seat,\nrow", "id", "name"]
    )
    assert header_of("id,role\n7,student\n") == tables.Header(",", 1, ["id", "role"])
    assert header_of("7,8\n") is None

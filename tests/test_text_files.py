import codecs

import pytest

from lib.text_files import encoding_of

TEXT = "time;ángulo (°);torque (N·m);€\r\n0,01;1,5;–2;3\r\n"


@pytest.mark.parametrize(
    "content",
    [
        *(TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "cp1252", "utf-16-le", "utf-16-be")),
        codecs.BOM_UTF16_LE + TEXT.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        codecs.BOM_UTF32_LE + TEXT.encode("utf-32-le"),  # Its mark begins with that of UTF-16.
        codecs.BOM_UTF32_BE + TEXT.encode("utf-32-be"),
    ],
    ids=range(9),
)
def test_text_reads_the_same_however_it_was_saved(content):
    assert content.decode(encoding_of(content)) == TEXT


def test_one_accent_at_the_end_of_a_long_file_decides():
    text = "a,b\n" * 10_000 + "é"
    for content in (text.encode("cp1252"), text.encode("utf-8")):
        assert content.decode(encoding_of(content)) == text


def test_an_empty_file_is_utf_8():
    assert encoding_of(b"") == "utf-8"

"""The encoding of a text file, as spreadsheets, loggers and Windows editors save them."""

import codecs

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def encoding_of(content: bytes) -> str:
    """By the byte-order mark; else UTF-16 if every other byte is zero, UTF-8 if valid, or Windows-1252."""
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    head = content[:2000]
    for half, encoding in [(head[1::2], "utf-16-le"), (head[::2], "utf-16-be")]:
        if half.count(0) > len(half) / 2:
            return encoding
    try:
        content.decode("utf-8")
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"

import pytest

from lib.safe_writing import replacing, write_whole


def test_a_write_that_fails_leaves_the_file_as_it_was(tmp_path):
    path = tmp_path / "new folder" / "marks.csv"
    write_whole(path, "θ\r\n")
    with pytest.raises(OSError, match="disk full"), replacing(path) as partial:
        partial.write_bytes(b"half")
        raise OSError("disk full")
    assert path.read_bytes() == b"\xce\xb8\r\n" and list(path.parent.iterdir()) == [path]

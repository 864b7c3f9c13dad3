"""Write notebooks without ever replacing one that a person has touched."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

from lib.safe_writing import write_whole

FORMAT_VERSION = 1
"""Of the "tangents" entry in a notebook's metadata, which records the digest of the notebook as written."""

Outcome = Literal["written", "current", "kept", "kept, outdated"]


def save(notebook: dict[str, Any], path: Path) -> Outcome:
    """Write `notebook` to `path`, unless the file there is anything but an untouched notebook of ours."""
    digest = _digest(notebook)
    if path.exists() or path.is_symlink():
        try:
            existing = json.loads(path.read_text(encoding="utf-8-sig"))
            stamp = existing["metadata"]["tangents"]
            untouched = stamp["version"] == FORMAT_VERSION and stamp["digest"] == _digest(existing)
        except (OSError, ValueError, KeyError, TypeError):
            return "kept"
        if not untouched:
            return "kept" if stamp.get("digest") == digest else "kept, outdated"
        if stamp["digest"] == digest:
            return "current"
    stamped = {**notebook["metadata"], "tangents": {"version": FORMAT_VERSION, "digest": digest}}
    text = json.dumps({**notebook, "metadata": stamped}, indent=1, ensure_ascii=False)
    write_whole(path, text + "\n")  # Half a notebook would count as edited from then on.
    return "written"


def _digest(notebook: dict[str, Any]) -> str:
    metadata = {key: value for key, value in notebook["metadata"].items() if key != "tangents"}
    return hashlib.sha256(json.dumps({**notebook, "metadata": metadata}, sort_keys=True).encode()).hexdigest()

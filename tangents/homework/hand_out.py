"""One page for the whole class, from which each student takes their own notebook by typing their id.

Each notebook is encrypted under a key of its own, and that key under each id by which its student may ask for it.
"""

import base64
import gzip
import hashlib
import io
import json
import os
import unicodedata
import zipfile
from collections import Counter
from dataclasses import replace

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tangents.homework import pages, storage, student_notebook
from tangents.homework.key import Key
from tangents.homework.roster import Student
from tangents.homework.terminal import counted

FILE = "hand-out.html"
VERSION = 1
ITERATIONS = 50_000  # of PBKDF2, which is what each guess at an id costs


def write(key: Key, heading: str) -> None:
    """`heading` is that of the roster's column of ids, to tell students which id is meant."""
    salt, entries = os.urandom(16), {}
    parcels: list[str] = []
    claims = Counter(id_ for student in key.students for id_ in _ids(student))
    # In an order that says nothing of the roster's.
    for student in counted(sorted(key.students, key=lambda _: os.urandom(8)), "sealed in the hand-out"):
        own_key, (name, content) = AESGCM.generate_key(256), _download(key, student)
        for id_ in _ids(student):
            if claims[id_] == 1 or id_ == _as_typed(student.id):
                derived = hashlib.pbkdf2_hmac("sha512", id_.encode(), salt, ITERATIONS, dklen=48)
                entries[_text(derived[32:])] = [len(parcels), _sealed(derived[:32], own_key)]
        parcels.append(_sealed(own_key, gzip.compress(content)))
    contents = {"version": VERSION, "name": name, "salt": _text(salt), "iterations": ITERATIONS}
    contents |= {"entries": entries, "parcels": parcels}
    with storage.outputs(key.folder) as outputs:
        outputs.write(FILE, pages.render("hand-out.html", key=key, heading=heading, contents=contents))


def _ids(student: Student) -> set[str]:
    """The id, and any login or email address. An LMS's own numbers are left out, being too easy to guess."""
    others = (alias for alias in student.aliases if not alias.removeprefix("Participant ").isdecimal())
    return set(map(_as_typed, [student.id, *others]))


def _as_typed(id_: str) -> str:
    return unicodedata.normalize("NFKC", id_).lower()


def _download(key: Key, student: Student) -> tuple[str, bytes]:
    """The notebook, or a zip of it with its tables. It has no name in it, since a classmate can guess an id."""
    data = key.data(student)
    notebook = student_notebook.notebook(key, replace(student, name=""), data)
    text, tables = json.dumps(notebook, indent=1, ensure_ascii=False), student_notebook.data_files(data)
    if not tables:
        return f"{key.name}.ipynb", text.encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in {f"{key.name}.ipynb": text, **tables}.items():
            archive.writestr(name, content)
    return f"{key.name}.zip", buffer.getvalue()


def _sealed(key: bytes, content: bytes) -> str:
    nonce = os.urandom(12)
    return _text(nonce + AESGCM(key).encrypt(nonce, content, None))


def _text(content: bytes) -> str:
    return base64.b64encode(content).decode()

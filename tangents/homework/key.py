"""What only the instructor keeps: the exercises as set, the class, and each student's data."""

from dataclasses import asdict, dataclass
from pathlib import Path

from lib.course import Data
from lib.errors import UserError
from tangents.homework import files
from tangents.homework.literals import evaluate, literal
from tangents.homework.plan import Item
from tangents.homework.roster import Student


@dataclass(frozen=True)
class Key:
    """`name` is the stem of the notebook's file name."""

    folder: Path
    name: str
    title: str
    items: list[Item]
    students: list[Student]

    @staticmethod
    def path(folder: Path) -> Path:
        return folder / "key" / "assignment.json"

    @classmethod
    def load(cls, folder: Path) -> "Key":
        if not cls.path(folder).is_file():
            raise UserError(
                f"{folder} holds no assignment. Give the --out folder of `tangents assign` first."
            )
        stored = files.load_json(cls.path(folder))
        items, students = [Item(**i) for i in stored["items"]], [Student(**s) for s in stored["students"]]
        return cls(folder, stored["name"], stored["title"], items, students)

    def save(self) -> None:
        files.save_json(self.path(self.folder), {k: v for k, v in asdict(self).items() if k != "folder"})

    def data_path(self, student: Student) -> Path:
        return self.folder / "key" / "data" / f"{student.folder}.json"

    def data(self, student: Student) -> dict[str, Data]:
        """By exercise id. Stored rather than drawn again, which another NumPy or edition might do differently."""
        stored = files.load_json(self.data_path(student))["data"]
        return {id_: Data(**{name: evaluate(x) for name, x in data.items()}) for id_, data in stored.items()}

    def save_data(self, student: Student, drawn: dict[str, Data]) -> None:
        texts = {id_: {name: literal(x) for name, x in vars(data).items()} for id_, data in drawn.items()}
        files.save_json(self.data_path(student), {"data": texts})

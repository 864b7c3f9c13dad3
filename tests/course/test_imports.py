import subprocess
import sys

WITH_NUMPY_ALONE = """
import sys

class Absent:
    def find_spec(self, name, *rest):
        if name.partition(".")[0] not in {"lib", "numpy", *sys.stdlib_module_names}:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent())
from lib.course import check
check("force-on-a-boom", None)
check("force-on-a-boom", 1e9)
"""


def test_an_exercise_is_checked_with_numpy_alone():
    result = subprocess.run([sys.executable, "-c", WITH_NUMPY_ALONE], capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    blank, wrong = result.stdout.splitlines()
    assert blank.startswith("Not attempted yet. Put your answer in ") and wrong.startswith("Not yet. ")

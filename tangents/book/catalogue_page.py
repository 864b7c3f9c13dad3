"""The exercise catalogue, written from the exercises themselves."""

import re
from pathlib import Path

from lib.course.exercise import DIFFICULTIES
from tangents import exercise_listing, sources

MARKER = re.compile(r"^```\{exercise-catalogue\}[ \t]*\n```[ \t]*$", re.M)


def catalogue_markdown(root: Path) -> str:
    """What `tangents exercises` lists, as a table for each lesson."""
    listing = exercise_listing.listing(root)
    autograded, varying = (sum(row[fact] for row in listing) for fact in ("autograded", "varies"))
    lines = [f"There are {len(listing)} exercises. Of these, {autograded} are autograded and {varying} vary."]
    for page in sources.lessons(root):
        name = Path(page).name
        lines += ["", f"## {name}", "", f"[](../{page}.md)", ""]
        lines += ["| Exercise | Kind | Effort | Varies | Autograded |", "|---" * 5 + "|"]
        for row in (row for row in listing if row["lesson"] == name):
            effort = f"{DIFFICULTIES[row['difficulty']]}<br>{row['minutes']} min"
            cells = [f"`{row['id']}`<br>{row['title']}", row["kind"], effort]
            cells += ["yes" if row[fact] else "no" for fact in ("varies", "autograded")]
            lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines)

"""The HTML pages' templates. All that they are given is escaped."""

from collections.abc import Iterator
from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("tangents.homework"), autoescape=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.filters["number"] = lambda value: "–" if value is None else f"{round(value, 2):g}"


def render(template: str, **values: Any) -> Iterator[str]:
    """The page, a piece at a time, since a class's pictures need not fit in memory."""
    return _TEMPLATES.get_template(template).generate(**values)

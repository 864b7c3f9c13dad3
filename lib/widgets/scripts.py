"""JavaScript for the explorers or the game, joined into one file: a page opened from disk cannot import modules."""

from lib import host

_SHARED = ["numbers.js", "painter.js", "keyframes.js", "player.js", "controls.js", "handles.js", "screen.js"]
_GAME = ["numbers.js", "painter.js", "game-progress.js", "game-plots.js", "game.js"]


def for_page() -> str:
    """A classic script that starts every explorer in a built page."""
    return "(() => {\n" + "\n".join(map(host.asset, [*_SHARED, "link.js", "page.js"])) + "})();\n"


def for_jupyter() -> str:
    """A module for anywidget."""
    return "\n".join(map(host.asset, [*_SHARED, "live.js"])) + "export default { render: renderLive };\n"


def game_for_page() -> str:
    """A classic script that starts the mystery game in a built page."""
    return "(() => {\n" + "\n".join(map(host.asset, [*_GAME, "game-page.js"])) + "})();\n"


def game_for_jupyter() -> str:
    """The mystery game as a module for anywidget."""
    return (
        "\n".join(map(host.asset, [*_GAME, "game-live.js"])) + "export default { render: renderLiveGame };\n"
    )

"""The mystery joint as a game: played from tables in the static page, and against the kernel in Jupyter."""

import base64
import gzip
import json
from collections.abc import Mapping, Sequence
from typing import Any

from IPython.display import display

from lib import host
from lib.identify.experiments import Experiment
from lib.identify.mystery import FAULTS, Mystery
from lib.widgets import scripts
from lib.widgets.game import board, cases, views

MOST_PLAYS = 10_000
"""The page holds every way to play each case, and a few milliseconds of the build go on each."""

_DESCRIPTION = "The mystery joint as a game, at the routine test of its first case."


class MysteryGame:
    """One case of `Mystery` for each of the `seeds`, with `budget` runs to spend. Finish with `.show()`.

    `menu` names the experiments on offer, each a `Sine`.
    """

    def __init__(self, seeds: Sequence[int], menu: Mapping[str, Experiment], budget: int = 2) -> None:
        if not len(seeds) or len(set(seeds)) < len(seeds):
            raise ValueError(f"Give one seed or more, each only once, not {list(seeds)}.")
        self.seeds, self.menu, self.budget = [int(seed) for seed in seeds], dict(menu), budget

    def rules(self) -> dict[str, Any]:
        """What the scripts need before any case is opened."""
        markup = board.markup(len(self.seeds), self.menu, self.budget)
        return {
            "seeds": self.seeds,
            "menu": list(self.menu),
            "budget": self.budget,
            "board": markup,
            "sizeNames": {name: board.size_name(name) for name in FAULTS},
        }

    def case(self, seed: int) -> dict[str, Any]:
        """Every way to play one case."""
        return cases.every_play(Mystery(seed, self.budget), self.menu)

    def html(self) -> str:
        """The static page's version. Until its script has started, it shows the first routine test."""
        plays = len(self.seeds) * cases.count_plays(len(self.menu), self.budget)
        if plays > MOST_PLAYS:
            raise ValueError(
                f"This game can be played in {plays:,} ways, and a page holds {MOST_PLAYS:,}. Give it fewer "
                "seeds or experiments, or a smaller budget."
            )
        contents = {"rules": self.rules(), "cases": {seed: self.case(seed) for seed in self.seeds}}
        text = json.dumps(contents, separators=(",", ":"), allow_nan=False)
        # Packed, the answers are also out of reach of the search and of Find.
        packed = base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
        return (
            f'<div class="mystery-game"><p class="tr-note">The game needs JavaScript, or this cell running in '
            f"Jupyter. Here is the routine test of case 1.</p>{self._still()}"
            f'<script type="application/gzip">{packed}</script></div>'
            f"<style>{host.asset('game.css')}</style><script>{scripts.game_for_page()}</script>"
        )

    def _still(self) -> str:
        return views.still(Mystery(self.seeds[0]).records[0])

    def show(self) -> None:
        """Display whichever version suits the place where the cell is running."""
        if host.mode() == "static":
            host.show_html(self.html(), _DESCRIPTION)
        elif host.mode() == "preview":
            host.show_html(f'<div class="mystery-game">{self._still()}</div>', _DESCRIPTION)
        else:
            from lib.widgets.game.live import LiveGame  # The build never needs ipywidgets.

            display(LiveGame(self.rules(), self.case))

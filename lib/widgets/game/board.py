"""The game's controls and empty displays, which are the same for every case. game.js fills each `data-part`."""

from collections.abc import Mapping
from html import escape

import numpy as np

from lib import host
from lib.identify.experiments import Experiment, Sine
from lib.identify.mystery import DATASHEET, FAULTS, NOISE
from lib.identify.verdict import CLUES
from lib.systems import joint
from lib.widgets import machines
from lib.widgets.game import views
from lib.widgets.panel import WIDTH
from lib.widgets.scene import Scene


def markup(cases: int, menu: Mapping[str, Experiment], budget: int) -> str:
    """The board, from the choice of a case to the Oracle's verdict."""
    id_ = host.unique_id()
    options = "".join(f'<option value="{i}">Case {i + 1}</option>' for i in range(cases))
    experiments = "".join(
        f'<button type="button" data-run="{escape(name)}"><b>Run {escape(name)}</b> '
        f"<span>{_described(name, experiment)}</span></button>"
        for name, experiment in menu.items()
    )
    records = "".join(_choice("radio", f"{id_}-record", str(i), "") for i in range(budget + 2))
    models = _choice("radio", f"{id_}-model", "datasheet", "the datasheet") + _choice(
        "radio", f"{id_}-model", "fit", "your fit"
    )
    faults = "".join(_choice("checkbox", f"{id_}-fault", name, CLUES[name].name) for name in FAULTS)
    return f"""
<div class="game-row">
  <label for="{id_}-case">Case</label><select id="{id_}-case" data-part="case" autocomplete="off">{options}</select>
  <span data-part="tally"></span>
</div>
<p class="tr-note" role="status" data-part="waiting" hidden></p>
<div data-part="play" hidden>
  <fieldset class="game-step"><legend>1. Spend your runs</legend>
    <p role="status" data-part="budget"></p>
    <div class="game-menu">{experiments}</div>
    <fieldset class="game-row" data-part="records"><legend>Look at</legend>{records}</fieldset>
    <fieldset class="game-row" data-part="models"><legend>Residual of</legend>{models}</fieldset>
    <div class="game-views" data-part="views" data-noise="{NOISE}">{_machine()}</div>
    <p class="game-key" data-part="key"></p>
  </fieldset>
  <fieldset class="game-step"><legend>2. Name one or two faults</legend>
    <div class="game-row" data-part="faults">{faults}</div>
    <div role="status"><p data-part="advice"></p><dl data-part="fitted"></dl></div>
    <button type="button" data-part="submit">Submit</button>
  </fieldset>
  <fieldset class="game-step" data-part="scored" tabindex="-1"><legend>3. Your score</legend>
    <dl data-part="score"></dl>
    <div data-part="exam"></div>
    <p class="game-key" data-part="exam-key"></p>
    <button type="button" data-part="reveal">Show the Oracle</button>
  </fieldset>
  <fieldset class="game-step" data-part="revealed" tabindex="-1"><legend>4. The Oracle</legend>
    <p class="tr-note" role="status" data-part="verdict"></p>
    <dl data-part="truth"></dl>
    <button type="button" data-part="next">Next case</button>
    <button type="button" data-part="replay">Play this case again</button>
  </fieldset>
</div>"""


def size_name(fault: str) -> str:
    """What the number that is shown for a fault measures."""
    if fault == "viscous":
        return f"total viscous friction (datasheet {DATASHEET[fault]:g})"
    return "pad stiffness" if fault == "contact" else CLUES[fault].name


def _choice(kind: str, name: str, value: str, text: str) -> str:
    return f'<label><input type="{kind}" name="{name}" value="{value}" autocomplete="off"><span>{text}</span></label>'


def _described(name: str, experiment: Experiment) -> str:
    motion = experiment.motion
    if not isinstance(motion, Sine) or "," in name or not name:
        raise ValueError(
            f"Give each experiment on the menu one Sine, and a name with no comma; see {name!r}."
        )
    centre = f", centred on {motion.posture:g} rad" if motion.posture else ""
    return (
        f"{motion.amplitude:g} rad at {motion.frequency:g} rad/s{centre}; logs the {experiment.torque} torque"
    )


def _machine() -> str:
    """The rig, with its link hanging straight down. The script turns the link and shades its travel."""
    scene = Scene(
        [views.rig_panel(150)], [], lambda ax: machines.robot_joint(ax, joint.joints(0)), None, views.rig
    )
    (canvas,) = scene.canvases
    height = canvas.panel.height
    (x, y), (_, tip) = canvas.shares(np.asarray(joint.joints(0))) * (WIDTH, height)
    return (
        f'<svg class="game-machine" viewBox="0 0 {WIDTH:g} {height:g}" role="img" data-part="machine" '
        f'data-x="{x:.2f}" data-y="{y:.2f}" data-length="{tip - y:.2f}">{canvas.background}'
        f'<path data-part="travel"/><g data-part="link">{scene.frame({}).html()[0]}</g></svg>'
    )

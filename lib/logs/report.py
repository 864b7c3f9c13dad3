"""A fit as one HTML page that needs no network and no scripts."""

import base64
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.dynamics import Array
from lib.errors import UserError
from lib.logs.advice import binned, residual_against
from lib.logs.equations import MOTION, Equations
from lib.logs.result import LogFit
from lib.widgets import style

_START = '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<meta name="generator" content="tangents fit">\n'
_MOST_POINTS = 3000
_CSS = f"""
body {{ font: 16px/1.5 system-ui, sans-serif; color: {style.INK}; background: white; max-width: 58rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }}
table {{ border-collapse: collapse; margin: 1rem 0; display: block; overflow-x: auto }}
th, td {{ padding: .25rem .6rem; border-bottom: 1px solid {style.FAINT}; text-align: left }}
tr > :nth-child(2), tr > :nth-child(3) {{ text-align: right; font-variant-numeric: tabular-nums }}
.warnings {{ border-left: 4px solid {style.RED}; padding-left: 1.8rem }}
.row {{ display: grid; grid-template-columns: repeat(auto-fit, minmax(15rem, 1fr)); gap: .5rem }}
img {{ width: 100% }}
"""


def check_destination(path: Path) -> None:
    """Raise unless a report can be written here without losing anything but an earlier report."""
    if not path.parent.is_dir():
        raise UserError(
            f"{path}: there is no folder {path.parent}. Create it, or give --report another path."
        )
    if path.exists():
        if path.is_file():
            with path.open(encoding="utf-8", errors="replace") as file:
                if file.read(len(_START)) in (_START, ""):
                    return
        raise UserError(
            f"{path} exists and is not an earlier report, so it was kept. Give --report another name."
        )


def write_report(fit: LogFit, path: str | Path) -> None:
    """Write the page. Only an earlier report is ever replaced."""
    check_destination(Path(path))
    with matplotlib.rc_context(style.RC):
        joints = "".join(_joint_section(fit, joint) for joint in range(fit.mechanism.joints))
    names = ", ".join(Path(log.name).name for log in fit.logs)
    page = f"""{_START}<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Fit to {escape(names)}</title>
<link rel="icon" href="data:,">
<style>{_CSS}</style>
<h1>A model fitted to {"your log" if len(fit.logs) == 1 else "your logs"}</h1>
<p>{escape(names)}</p>
<p>{escape(" ".join(fit.summary))}</p>
{_list(fit.warnings, "ul", ' class="warnings"')}
<h2>Estimates</h2>
{_table(fit.parameter_rows())}
<p>The margins allow for noise, filtered or not. They do not cover a missing term or a wrong calibration.</p>
<h2>Errors</h2>
{_table(fit.error_rows())}
<p>Held out: {escape(fit.held_out_source)}. The share explained is that of the variance in the motion's own
band, up to {fit.band:.3g} Hz. Above that, the residual is mostly differentiated noise.</p>
<h2>Which experiment to run next</h2>
{_list(fit.experiments, "ol")}
{joints}
{"<h2>What was done to the logs</h2>" + _list(fit.notes, "ul") if fit.notes else ""}
</html>
"""
    Path(path).write_text(page, encoding="utf-8", errors="replace")


def _list(items: Sequence[str], tag: str, attributes: str = "") -> str:
    return (
        f"<{tag}{attributes}>{''.join(f'<li>{escape(item)}</li>' for item in items)}</{tag}>" if items else ""
    )


def _table(rows: Sequence[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{row('th', rows[0])}{''.join(row('td', cells) for cells in rows[1:])}</table>"


def _joint_section(fit: LogFit, joint: int) -> str:
    drive = fit.mechanism.drive
    title = f"Joint {joint + 1}: " if fit.mechanism.joints > 1 else ""
    held_out = (
        f"<h3>Held-out logs</h3>{_against_time(fit, fit.held_out, joint, drive, style.AMBER)}"
        if fit.held_out
        else ""
    )
    return f"""<h2>{title}{"the" if title else "The"} residual</h2>
<p>The residual is the model's {drive} minus the recorded {drive}, while the motion lasts. Curves show the
motion's band, up to {fit.band:.3g} Hz, and the pale residual everything up to the cutoff. Logs are laid end to end.</p>
{_against_time(fit, fit.fitted, joint, drive, style.INK)}
<p>A trend in the line, which is the mean of the fitted points near it, shows what a missing term depends on.</p>
<div class="row">{"".join(_against_motion(fit, joint, order) for order in range(3))}</div>
{held_out}
<h2>{title}{"the" if title else "The"} fitted terms</h2>
<p>These sum to the model's {drive}, and share one scale. A combination is drawn through its first term.</p>
{_terms(fit, joint)}
"""


def _trace(ax: Axes, parts: Sequence[Equations], values: Sequence[Array], **props: Any) -> None:
    """Plot each stretch against time. A long one is drawn by its highs and lows, so that no spike is lost."""
    group = -(-sum(map(len, values)) // _MOST_POINTS)
    start, times, heights = 0.0, [], []
    for i, (part, y) in enumerate(zip(parts, values, strict=True)):
        if i and part.stretch.log is not parts[i - 1].stretch.log:
            start += parts[i - 1].stretch.log.time[-1] - parts[i - 1].stretch.log.time[0]
        t = start + part.record.time - part.stretch.log.time[0]
        if group > 2:
            edges = np.arange(0, len(y), 2 * group)
            t = np.repeat(t[edges], 2)
            y = np.column_stack([np.minimum.reduceat(y, edges), np.maximum.reduceat(y, edges)]).ravel()
        times += [t, np.array([np.nan])]
        heights += [y, np.array([np.nan])]
    ax.plot(np.concatenate(times), np.concatenate(heights), **{"linewidth": 0.8, **props})


def _against_time(fit: LogFit, parts: Sequence[Equations], joint: int, drive: str, colour: str) -> str:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True)
    unit, values = fit.mechanism.units[1], fit.solution.values

    def narrow(signals: Sequence[Array]) -> list[Array]:
        return [part.below(fit.band, signal)[:, joint] for part, signal in zip(parts, signals, strict=True)]

    def moving(signals: Sequence[Array]) -> list[Array]:
        return [np.where(part.resting[:, joint], np.nan, x) for part, x in zip(parts, signals, strict=True)]

    recorded, model = [p.record.rows("torque") for p in parts], [p.regressor @ values for p in parts]
    residuals = [part.residual(values) * ~part.resting for part in parts]
    _trace(top, parts, narrow(model), color=style.GREEN, linewidth=2.5, alpha=0.45, label="model")
    _trace(top, parts, narrow(recorded), color=colour, label=f"recorded [{parts[0].record.kind.mark}]")
    bottom.axhline(0, **style.GUIDE)
    _trace(bottom, parts, moving([r[:, joint] for r in residuals]), color=style.FAINT)
    _trace(bottom, parts, moving(narrow(residuals)), color=colour)
    top.set(ylabel=f"{drive} ({unit})")
    top.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    bottom.set(xlabel="time (s)", ylabel=f"residual ({unit})")
    return _image(figure, f"The recorded and modelled {drive}, and the residual against time")


def _against_motion(fit: LogFit, joint: int, order: int) -> str:
    figure = Figure(figsize=(3, 2.6), layout="constrained")
    ax = figure.subplots()
    name, (length, unit) = ("position", "velocity", "acceleration")[order], fit.mechanism.units
    x, y = residual_against(fit, joint, MOTION[order])
    if order == 0 and not fit.mechanism.linear and len(x) and np.ptp(x) > 4 * np.pi:
        x, name = x % (2 * np.pi), "position within a turn"
    shown = np.random.default_rng(0).permutation(len(x))[
        : _MOST_POINTS // 2
    ]  # A stride could lock to a cycle.
    ax.axhline(0, **style.GUIDE)
    ax.plot(x[shown], y[shown], ".", color=style.GREY, markersize=2, alpha=0.4)
    ax.plot(*binned(x, y), color=style.PINK)
    ax.set(xlabel=f"{name} ({length}{('', '/s', '/s²')[order]})", ylabel=f"residual ({unit})")
    return _image(figure, f"The residual against {name}")


def _terms(fit: LogFit, joint: int) -> str:
    terms = {}
    for e in fit.estimates:
        index = fit.student.terms.index(next(iter(e.weights)))
        torques = [e.value * part.below(fit.band, part.regressor[:, joint, index]) for part in fit.fitted]
        if any(torque.any() for torque in torques):
            terms[e.name] = torques
    if not terms:
        return "<p>No term could be fitted.</p>"
    figure = Figure(figsize=(9, 0.5 + 0.95 * len(terms)), layout="constrained")
    axes = figure.subplots(len(terms), sharex=True, sharey=True, squeeze=False)[:, 0]
    for ax, (name, torques) in zip(axes, terms.items(), strict=True):
        _trace(ax, fit.fitted, torques, color=style.GREEN)
        ax.set(title=name, ylabel=fit.mechanism.units[1])
    axes[-1].set(xlabel="time (s)")
    return _image(figure, f"The fitted terms against time: {', '.join(terms)}")


def _image(figure: Figure, description: str) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    data = base64.b64encode(drawing.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{data}">'

// The mystery game's pictures. Each is scaled to what it shows, so its limits tell nothing more than its curve.
/* exported gamePlot, signalMark, signalKey, poseMachine */

/** @typedef {"observed" | "heldout" | "diagnostic"} SignalKind */
const SIGNAL_MARKS = { observed: "observed", heldout: "held out", diagnostic: "Oracle diagnostic" };

/** @type {(kind: SignalKind) => string} */
const signalMark = (kind) => `<span class="signal-mark signal-${kind}">${SIGNAL_MARKS[kind]}</span>`;

/** @type {(kind: SignalKind) => string} */
const signalKey = (kind) => `<svg viewBox="0 0 28 12" aria-hidden="true"><path class="game-${kind}" d="M0 6H28"/></svg>`;

/**
 * Limits that hold the values, with round ticks between them.
 * @param {number[]} values
 */
function gameAxis(values) {
  const [min, max] = [Math.min(...values), Math.max(...values)];
  const span = max - min || 1;
  const decade = 10 ** Math.floor(Math.log10(span / 4.5));
  const step = decade * ([1, 2, 5].find((times) => times * decade >= span / 4.5) ?? 10);
  const [low, high] = [min - 0.05 * span, max + 0.05 * span];
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++) ticks.push(i * step);
  /** @param {number} value */
  const percent = (value) => (100 * (value - low)) / (high - low);
  return { ticks, percent };
}

/**
 * A residual against one feature. Places are percentages, so the text keeps its size on any screen.
 * The axis holds a few times the noise at least, so that noise looks like noise.
 * @param {{x: number[], y: number[], name: string, kind: SignalKind, noise: number}} curve
 */
function gamePlot({ x, y, name, kind, noise }) {
  const [across, up] = [gameAxis(x), gameAxis([...y, -5 * noise, 5 * noise])];
  /** @param {number} value */
  const down = (value) => (100 - up.percent(value)).toFixed(2);
  const points = x.map((value, i) => `${across.percent(value).toFixed(2)},${down(y[i])}`).join(" ");
  const ticks = [
    ...across.ticks.map((tick) => `<text x="${across.percent(tick)}%" y="100%" dy="1.2em" text-anchor="middle">${written(tick, "g")}</text>`),
    ...up.ticks.map((tick) => `<text x="-4" y="${down(tick)}%" dy="0.35em" text-anchor="end">${written(tick, "g")}</text>`),
  ];
  const grid = [...across.ticks.map((tick) => `M${across.percent(tick)} 0v100`), ...up.ticks.map((tick) => `M0 ${down(tick)}h100`)];
  return `<div class="game-plot" role="img" aria-label="${plotInWords(x, y, name)}">
    <span>residual (N·m)</span>
    <svg>${ticks.join("")}<svg viewBox="0 0 100 100" preserveAspectRatio="none">
      <path class="game-grid" d="${grid.join("")}"/><path class="game-zero" d="M0 ${down(0)}h100"/>
      <polyline class="game-${kind}" points="${points}"/></svg></svg>
    <span>${name}</span></div>`;
}

/**
 * The curve for a reader who cannot see it: its mean in each sixth of the axis.
 * @type {(x: number[], y: number[], name: string) => string}
 */
function plotInWords(x, y, name) {
  const [low, high] = [Math.min(...x), Math.max(...x)];
  const means = [0, 1, 2, 3, 4, 5].map((band) => {
    const inside = y.filter((_, i) => Math.min(5, Math.floor((6 * (x[i] - low)) / (high - low))) === band);
    return inside.length ? written(inside.reduce((sum, value) => sum + value) / inside.length, ".2f") : "none";
  });
  const range = `${written(low, ".2g")} to ${written(high, ".2g")}`;
  return `Residual against ${name}, from ${range}. Its mean in six equal steps is ${means.join(", ")} N·m.`;
}

/**
 * Shade the angles that the link went through, and hold it at the highest.
 * @param {HTMLElement} machine
 * @param {number[]} angles
 */
function poseMachine(machine, angles) {
  const [x, y, length] = [machine.dataset.x, machine.dataset.y, machine.dataset.length].map(Number);
  const [low, high] = [Math.min(...angles), Math.max(...angles)];
  /** @param {number} angle */
  const tip = (angle) => `${x + length * Math.sin(angle)} ${y + length * Math.cos(angle)}`;
  const arc = `A${length} ${length} 0 ${Number(high - low > Math.PI)} 0 ${tip(high)}`;
  one(machine, "[data-part=travel]").setAttribute("d", `M${x} ${y}L${tip(low)}${arc}z`);
  one(machine, "[data-part=link]").setAttribute("transform", `rotate(${(-180 * high) / Math.PI} ${x} ${y})`);
  machine.setAttribute("aria-label", `The joint went from ${written(low, ".2f")} to ${written(high, ".2f")} rad.`);
}

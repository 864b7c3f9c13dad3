// Puts marks on the screen. An element stays while its shape does, and only its numbers are rewritten.
/* exported makePainter, one, all */

/**
 * See frames.py.
 * @typedef {{slot: number, kind: string, parts: string[], pattern: string, specs: string[]}} Shape
 * @typedef {{shape: Shape, numbers: Float64Array}} Mark
 * @typedef {{name: string, shape: Shape, element: Element, holes: HTMLElement[], numbers?: Float64Array}} Painted
 */

/** @type {(parent: Element, selector: string) => HTMLElement} */
const one = (parent, selector) => /** @type {HTMLElement} */ (parent.querySelector(selector));
/** @type {(parent: ParentNode, selector: string) => HTMLElement[]} */
const all = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/**
 * Returns the function that paints a frame in `root`, which in turn returns the slots that changed.
 * @param {HTMLElement} root
 * @returns {(marks: Mark[]) => HTMLElement[]}
 */
function makePainter(root) {
  const slots = all(root, "[data-slot]");
  /** @type {Painted[][]} */
  const shown = slots.map(() => []);
  let isFirst = true;
  return (marks) => {
    if (isFirst) slots.forEach((slot) => slot.replaceChildren());
    isFirst = false;
    return slots.filter((slot, i) => repaint(slot, shown[i], marks.filter((mark) => mark.shape.slot === i)));
  };
}

/** @type {(slot: HTMLElement, shown: Painted[], marks: Mark[]) => boolean} */
function repaint(slot, shown, marks) {
  let changed = shown.length !== marks.length;
  for (const spare of shown.splice(marks.length)) spare.element.remove();
  marks.forEach((mark, i) => {
    const name = shown[i]?.shape === mark.shape ? shown[i].name : emptyMarkup(mark.shape);
    if (shown[i]?.name !== name) {
      slot.insertAdjacentHTML("beforeend", name);
      const element = /** @type {Element} */ (slot.lastElementChild);
      shown[i]?.element.replaceWith(element);
      shown[i] = { name, shape: mark.shape, element, holes: all(element, ".tr-number") };
      changed = true;
    }
    changed = fill(shown[i], mark) || changed;
  });
  return changed;
}

/** @param {Shape} shape */
function emptyMarkup({ kind, parts }) {
  if (kind === "text") return parts.join("0");
  return kind === "placed" ? `<g>${parts.join("0")}</g>` : `<path ${parts[0]}/>`;
}

/** @type {(painted: Painted, mark: Mark) => boolean} */
function fill(painted, { shape, numbers }) {
  if (painted.shape === shape && isSame(painted.numbers, numbers)) return false;
  Object.assign(painted, { shape, numbers });
  if (shape.kind === "path" || shape.kind === "dots") return rewrite(painted.element, "d", pathData(shape, numbers));
  let changed = shape.kind === "placed" && rewrite(painted.element, "transform", `translate(${point(numbers, 0)})`);
  painted.holes.forEach((hole, i) => {
    const text = /** @type {Text} */ (hole.firstChild);
    const number = written(numbers[numbers.length - shape.specs.length + i], shape.specs[i]);
    changed ||= text.data !== number;
    if (text.data !== number) text.data = number;
  });
  return changed;
}

/** @type {(before: Float64Array | undefined, now: Float64Array) => boolean} */
function isSame(before, now) {
  if (!before || before === now) return before === now;
  for (let i = 0; i < now.length; i++) if (Math.abs(before[i] - now[i]) > 1e-12 * Math.abs(now[i])) return false;
  return true;
}

/** @type {(element: Element, name: string, value: string) => boolean} */
function rewrite(element, name, value) {
  if (element.getAttribute(name) === value) return false;
  element.setAttribute(name, value);
  return true;
}

// Writing decimals is the slowest part of a frame, so each coordinate is written once, to a twentieth of a point.
/** @type {string[]} */
const COORDINATES = Array(8000);

/** @param {number} value */
function coordinate(value) {
  const steps = Math.round(20 * value);
  return steps > 0 && steps < COORDINATES.length ? (COORDINATES[steps] ??= `${steps / 20} `) : `${steps / 20} `;
}

/** @type {(numbers: Float64Array, i: number) => string} */
const point = (numbers, i) => coordinate(numbers[2 * i]) + coordinate(numbers[2 * i + 1]);

/** @type {(shape: Shape, numbers: Float64Array) => string} */
function pathData({ kind, pattern }, numbers) {
  let data = "";
  let i = 0;
  if (kind === "dots") {
    for (; 2 * i < numbers.length; i++) data += `M${point(numbers, i)}${pattern}`;
    return data;
  }
  for (const [, command, count] of pattern.matchAll(/([A-Z])(\d+)/g)) {
    data += command;
    for (const end = i + Number(count); i < end; i++) data += point(numbers, i);
  }
  return data;
}

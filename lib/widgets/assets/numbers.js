// Numbers as Python formats them, for the formats that unrounded.py accepts.
/* exported written */

/**
 * `written` of unrounded.py.
 * @param {number} value
 * @param {string} spec
 */
function written(value, spec) {
  const [, plus, keepZeros, commas, precision = "6", type] =
    /^(\+?)z?(#?)(,?)(?:\.(\d+))?([efg%])$/.exec(spec) ?? [];
  const size = Math.abs(type === "%" ? 100 * value : value);
  let text;
  if (type === "e") text = exponential(size, Number(precision));
  else if (type === "g") text = general(size, Math.max(Number(precision), 1), Boolean(keepZeros));
  else text = halfToEven(size, Number(precision), Number.prototype.toFixed);
  if (commas) text = text.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
  const sign = value < 0 && Number(text.replaceAll(",", "")) > 0 ? "-" : plus;
  return (sign + text + (type === "%" ? "%" : "")).replaceAll("-", "−");
}

/** @type {(size: number, digits: number, keepZeros: boolean) => string} */
function general(size, digits, keepZeros) {
  const scientific = exponential(size, digits - 1);
  const exponent = Number(scientific.split("e")[1]);
  const isPlain = exponent >= -4 && exponent < digits;
  const text = isPlain ? halfToEven(size, digits - 1 - exponent, Number.prototype.toFixed) : scientific;
  return keepZeros ? text : text.replace(/(\.\d*?)0+(?=e|$)/, "$1").replace(/\.(?=e|$)/, "");
}

/** @type {(size: number, decimals: number) => string} */
function exponential(size, decimals) {
  return halfToEven(size, decimals, Number.prototype.toExponential).replace(/e([-+])(\d)$/, "e$10$2");
}

/**
 * JavaScript rounds an exact half up, and Python to the even digit.
 * @type {(size: number, decimals: number, write: (decimals: number) => string) => string}
 */
function halfToEven(size, decimals, write) {
  const roundsDown = /[02468]\.?50{29}(e|$)/.test(write.call(size, decimals + 30));
  return write.call(roundsDown ? size * (1 - 1e-15) : size, decimals);
}

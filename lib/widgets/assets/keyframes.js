// Reads what packing.py wrote, and interpolates between key frames as keyframes.py assumes.
/* exported markReader, blender */

/**
 * @typedef {{shapes: Shape[], marks: number[][], stepsPerPoint: number}} Tables
 * @typedef {[number, any][][]} Runs Each key is a position with the runs of the next track, or at last a frame.
 */

const STENCIL = 6;

/**
 * Returns the function that unpacks the mark with a given index.
 * @param {Tables} tables
 * @returns {(index: number) => Mark}
 */
function markReader({ shapes, marks, stepsPerPoint }) {
  /** @type {Mark[]} */
  const read = Array(marks.length);
  return (index) => {
    if (read[index]) return read[index];
    const shape = shapes[marks[index][0]];
    const numbers = Float64Array.from(marks[index].slice(1));
    const coordinates = numbers.length - shape.specs.length;
    for (let pass = 0; pass < 2; pass++) for (let i = 2; i < coordinates; i++) numbers[i] += numbers[i - 2];
    for (let i = 0; i < coordinates; i++) numbers[i] /= stepsPerPoint;
    return (read[index] = { shape, numbers });
  };
}

/**
 * Returns the function that gives the frame at a position on each track.
 * @param {Tables & {keys: Runs, tracks: Track[]}} film
 * @returns {(setting: number[]) => Mark[]}
 */
function blender(film) {
  const read = markReader(film);

  /** @type {(node: any, setting: number[], depth: number, weight: number) => [number[], number][]} */
  function weighted(node, setting, depth, weight) {
    if (depth === setting.length) return [[node, weight]];
    const keys = keyWeights(node, film.tracks[depth].coordinates, setting[depth]);
    return keys.flatMap(([child, share]) => weighted(child, setting, depth + 1, weight * share));
  }

  return (setting) => {
    const frames = weighted(film.keys, setting, 0, 1);
    return frames[0][0].map((first, i) => {
      // Frames share a mark that does not depend on every control, so add up its weights first.
      /** @type {Map<number, number>} */
      const weights = new Map();
      for (const [frame, weight] of frames) weights.set(frame[i], (weights.get(frame[i]) ?? 0) + weight);
      if (weights.size === 1) return read(first);
      const numbers = new Float64Array(read(first).numbers.length);
      for (const [index, weight] of weights) {
        const key = read(index).numbers;
        for (let n = 0; n < numbers.length; n++) numbers[n] += weight * key[n];
      }
      return { shape: read(first).shape, numbers };
    });
  };
}

/**
 * What is at the nearest keys, each with its weight in Lagrange's polynomial.
 * @type {(runs: Runs, coordinates: number[], position: number) => [any, number][]}
 */
function keyWeights(runs, coordinates, position) {
  const run = runs.find((keys) => keys[keys.length - 1][0] >= position) ?? [];
  const after = run.findIndex(([key]) => key >= position);
  if (run[after][0] === position) return [[run[after][1], 1]];
  const start = Math.max(0, Math.min(after - STENCIL / 2, run.length - STENCIL));
  const near = run.slice(start, start + STENCIL);
  return near.map(([key, child]) => {
    let weight = 1;
    for (const [other] of near) {
      if (other !== key) weight *= (coordinates[position] - coordinates[other]) / (coordinates[key] - coordinates[other]);
    }
    return [child, weight];
  });
}

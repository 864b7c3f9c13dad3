/* exported keptWork, showVerdict, part */
// What the two kinds of workspace share: the reader's stored work, and the line that gives a verdict.

/**
 * @typedef {object} Work
 * @property {string} [draft] Code, or a written attempt.
 * @property {string} [replaced] The code that Start again took away.
 * @property {string} [typed] The number in the answer box.
 * @property {number} [seed]
 * @property {string[]} [ticks]
 * @property {string} [status]
 * @property {string} [message]
 * @property {boolean} [ran] The verdict is on the code, and not on a typed number.
 * @property {boolean} [stale] The work has changed since the verdict.
 * @property {boolean} [done] It has been right at some time.
 */

const WORK_TYPES = {
  draft: "string", replaced: "string", typed: "string", seed: "number", status: "string", message: "string",
};

/**
 * Call `show` whenever the stored work changes elsewhere. Returns a function that changes some of its fields.
 * @param {HTMLElement} section
 * @param {(work: Work) => void} show
 * @returns {(changes: Work) => Work}
 */
function keptWork(section, show) {
  const key = `exercise/${section.dataset.exercise}`;
  /** @type {Record<string, any>} */
  let work = {};
  bookMemory.watch(key, (stored) => {
    work = { ...stored };
    // It may have come from a file.
    for (const [field, type] of Object.entries(WORK_TYPES)) if (typeof work[field] !== type) delete work[field];
    if (!Array.isArray(work.ticks)) delete work.ticks;
    show(work);
  });
  return (changes) => {
    work = JSON.parse(JSON.stringify({ ...work, ...changes })); // Drops what is now undefined.
    bookMemory.keep(key, work);
    return work;
  };
}

/**
 * @param {HTMLElement} section
 * @param {Work} work
 */
function showVerdict(section, { status = "", message = "", stale }) {
  const line = part(section, "verdict");
  line.dataset.status = status;
  line.toggleAttribute("data-stale", Boolean(stale && message));
  const text = stale && message ? `Before your last change: ${message}` : message;
  if (line.textContent !== text) line.textContent = text; // Else a screen reader repeats it at every key.
}

/**
 * @param {HTMLElement} section
 * @param {string} name
 * @returns {any}
 */
function part(section, name) {
  return section.querySelector(`.work-${name}`);
}

// What a player has done in one case of the mystery game, and how that is stored.
/* exported GAME_VERSION, freshProgress, checkedProgress, progressInWords, nextCase */

const GAME_VERSION = 1;

/**
 * `attempt` counts the plays of this case from 1. `solvedOn` is the first that solved it, or 0.
 * @typedef {{version: number, runs: string[], faults: string[], stage: "open" | "submitted" | "revealed",
 *   attempt: number, solvedOn: number}} CaseProgress
 */

/** @returns {CaseProgress} */
function freshProgress() {
  return { version: GAME_VERSION, runs: [], faults: [], stage: "open", attempt: 1, solvedOn: 0 };
}

/**
 * A stored record may come from a file or from another edition. One that these rules cannot have made starts afresh.
 * @param {any} record
 * @param {GameRules} rules
 * @param {string[]} faults
 * @returns {CaseProgress}
 */
function checkedProgress(record, rules, faults) {
  /** @type {(list: unknown, allowed: string[]) => boolean} */
  const isChosenFrom = (list, allowed) =>
    Array.isArray(list) && new Set(list).size === list.length && list.every((item) => allowed.includes(item));
  const isSound = record?.version === GAME_VERSION
    && isChosenFrom(record.runs, rules.menu) && record.runs.length <= rules.budget
    && isChosenFrom(record.faults, faults)
    && (record.stage === "open" || (["submitted", "revealed"].includes(record.stage) && [1, 2].includes(record.faults.length)))
    && [record.attempt, record.solvedOn].every(Number.isInteger)
    && record.attempt >= 1 && record.solvedOn >= 0 && record.solvedOn <= record.attempt;
  if (!isSound) return freshProgress();
  const { runs, stage, attempt, solvedOn } = record;
  return { version: GAME_VERSION, runs, faults: faults.filter((name) => record.faults.includes(name)), stage, attempt, solvedOn };
}

/**
 * The next case that is not solved, or simply the next if no other is left.
 * @type {(progress: CaseProgress[], current: number) => number}
 */
function nextCase(progress, current) {
  const following = progress.map((_, i) => (current + 1 + i) % progress.length);
  return following.find((i) => i !== current && !progress[i].solvedOn) ?? following[0];
}

/** @param {CaseProgress} progress */
function progressInWords({ runs, faults, stage, attempt, solvedOn }) {
  if (solvedOn && solvedOn < attempt) return solvedOn === 1 ? "solved on an earlier try" : "solved on an earlier replay";
  if (solvedOn) return solvedOn === 1 ? "solved" : "solved on a replay";
  if (stage !== "open") return stage === "revealed" ? "not solved" : "submitted";
  return runs.length || faults.length || attempt > 1 ? "begun" : "";
}

// The mystery game. Python has played every case in every way (see game/cases.py); this shows the player's own.
/* exported startGame */

/**
 * @typedef {{seeds: number[], menu: string[], budget: number, board: string, sizeNames: Record<string, string>}} GameRules
 * @typedef {{features: number[][], residual: number[], columns: Record<string, number[]>, rms: string}} GameRun
 * @typedef {{changes: Record<string, number>, fitted: Record<string, string>, left: string, score: string,
 *   solved: boolean, verdict: string, explanation: string}} GameOutcome
 * @typedef {{runs: Record<string, GameRun>, heldOut: GameRun, outcomes: Record<string, Record<string, GameOutcome>>,
 *   truth: {faults: Record<string, string>, score: string}}} GameCase
 * @typedef {{keep(key: string, record: any): unknown, watch(key: string, callback: (record: any) => void): unknown}} GameStore
 * @typedef {{record: number, model: string}} GameView
 */

const GAME_FEATURES = ["time (s)", "angle (rad)", "velocity (rad/s)", "torque rate (N·m/s)"];

/** @type {(root: Element, name: string) => HTMLElement} */
const gamePart = (root, name) => one(root, `[data-part="${name}"]`);
/** @type {(root: Element, name: string) => HTMLInputElement[]} */
const gameInputs = (root, name) => /** @type {HTMLInputElement[]} */ (all(gamePart(root, name), "input"));

/**
 * @param {HTMLElement} root
 * @param {GameRules} rules
 * @param {(seed: number) => Promise<GameCase>} loadCase
 * @param {GameStore} store
 */
async function startGame(root, rules, loadCase, store) {
  root.innerHTML = rules.board;
  root.setAttribute("role", "group");
  root.setAttribute("aria-label", "The mystery game");
  const selector = /** @type {HTMLSelectElement} */ (gamePart(root, "case"));
  const faults = gameInputs(root, "faults");
  const progress = rules.seeds.map(freshProgress);
  let current = 0;
  /** @type {GameCase | null} */
  let opened = null;
  /** @type {GameView} */
  let view = { record: 0, model: "datasheet" };

  function show() {
    showCases(root, progress, current);
    gamePart(root, "play").hidden = !opened;
    if (opened) showCase(root, rules, opened, progress[current], view);
  }

  /** @param {number} index */
  async function open(index) {
    const waiting = gamePart(root, "waiting");
    [current, opened] = [index, null];
    view = { record: progress[index].runs.length, model: "datasheet" };
    Object.assign(waiting, { hidden: false, textContent: `Setting up case ${index + 1}…` });
    show();
    try {
      const loaded = await loadCase(rules.seeds[index]);
      if (current !== index) return;
      [opened, waiting.hidden] = [loaded, true];
      show();
    } catch (error) {
      if (current === index) waiting.textContent = `Case ${index + 1} could not be set up. ${error}`;
    }
  }

  /** @param {number} index */
  function choose(index) {
    store.keep("mystery/current", { version: GAME_VERSION, seed: rules.seeds[index] });
    return open(index);
  }

  /** @type {(change: Partial<CaseProgress>, newView?: Partial<GameView>) => void} */
  function play(change, newView = {}) {
    progress[current] = { ...progress[current], ...change };
    view = { ...view, ...newView };
    store.keep(`mystery/${rules.seeds[current]}`, progress[current]);
    show();
  }

  function goToTop() {
    selector.focus({ preventScroll: true });
    root.scrollIntoView({ block: "start" });
  }

  /** @type {(name: string, event: string, act: (target: HTMLInputElement) => void) => void} */
  const on = (name, event, act) =>
    gamePart(root, name).addEventListener(event, ({ target }) => act(/** @type {HTMLInputElement} */ (target)));

  for (const button of all(root, "[data-run]")) {
    button.addEventListener("click", () => {
      const runs = [...progress[current].runs, button.dataset.run ?? ""];
      play({ runs }, { record: runs.length, model: "datasheet" });
      gameInputs(root, "records")[runs.length].focus({ preventScroll: true });
      gamePart(root, "views").scrollIntoView({ block: "nearest" });
    });
  }
  on("records", "change", ({ value }) => {
    view.record = Number(value);
    show();
  });
  on("models", "change", ({ value }) => {
    view.model = value;
    show();
  });
  on("faults", "change", () => play({ faults: faults.filter((box) => box.checked).map((box) => box.value) }, { model: "fit" }));
  on("submit", "click", () => {
    play({ stage: "submitted" });
    gamePart(root, "scored").focus();
  });
  on("reveal", "click", () => {
    const { attempt, solvedOn } = progress[current];
    const isSolved = opened && outcomeOf(opened, progress[current])?.solved;
    play({ stage: "revealed", solvedOn: solvedOn || (isSolved ? attempt : 0) });
    gamePart(root, "revealed").focus();
  });
  on("replay", "click", () => {
    const { attempt, solvedOn } = progress[current];
    play({ ...freshProgress(), attempt: attempt + 1, solvedOn }, { record: 0, model: "datasheet" });
    goToTop();
  });
  on("next", "click", () => choose(nextCase(progress, current)).then(goToTop));
  on("case", "change", ({ value }) => choose(Number(value)));

  // Nothing can be played until the store has been read, or a move could overwrite an earlier game.
  selector.disabled = true;
  const names = faults.map((box) => box.value);
  await Promise.all(rules.seeds.map((seed, i) => new Promise((done) => {
    store.watch(`mystery/${seed}`, (record) => {
      progress[i] = checkedProgress(record, rules, names);
      show();
      done(null);
    });
  })));
  const last = await new Promise((done) => store.watch("mystery/current", done));
  selector.disabled = false;
  await open(Math.max(0, rules.seeds.indexOf(last?.seed)));
}

/** @type {(opened: GameCase, progress: CaseProgress) => GameOutcome | undefined} */
const outcomeOf = (opened, { runs, faults }) => opened.outcomes[runs.join()][faults.join()];

/** @type {(run: GameRun, outcome?: GameOutcome) => number[]} */
function residualOf(run, outcome) {
  const changes = Object.entries(outcome?.changes ?? {});
  return run.residual.map((value, i) => changes.reduce((sum, [name, change]) => sum + change * run.columns[name][i], value));
}

/** @type {(root: HTMLElement, progress: CaseProgress[], current: number) => void} */
function showCases(root, progress, current) {
  const selector = /** @type {HTMLSelectElement} */ (gamePart(root, "case"));
  progress.forEach((each, i) => (selector.options[i].text = [i + 1, progressInWords(each)].filter(Boolean).join(": ")));
  selector.value = String(current);
  gamePart(root, "tally").textContent = `${progress.filter((each) => each.solvedOn).length} of ${progress.length} solved`;
}

/**
 * What the player has not earned is left out of the document, and not merely hidden.
 * @type {(root: HTMLElement, rules: GameRules, opened: GameCase, progress: CaseProgress, view: GameView) => void}
 */
function showCase(root, rules, opened, progress, view) {
  const outcome = outcomeOf(opened, progress);
  showBudget(root, rules.budget, progress);
  showViews(root, opened, progress, view);
  showDiagnosis(root, rules, progress, outcome);
  showScore(root, opened, progress.stage === "open" ? undefined : outcome);
  showOracle(root, rules, opened, progress.stage === "revealed" ? outcome : undefined);
}

/** @type {(root: HTMLElement, budget: number, progress: CaseProgress) => void} */
function showBudget(root, budget, { runs, stage }) {
  const left = stage === "open" ? budget - runs.length : 0;
  const spent = runs.length ? `Spent: ${runs.join(" and ")}.` : stage === "open" ? "The routine test is free." : "Spent: nothing.";
  const rest = stage === "open" ? `Runs left: ${left} of ${budget}.` : "The rig is closed.";
  announce(gamePart(root, "budget"), `${spent} ${rest}${left ? " A run cannot be taken back." : ""}`);
  for (const button of all(root, "[data-run]")) {
    const isSpent = runs.includes(button.dataset.run ?? "");
    button.toggleAttribute("disabled", isSpent || !left);
    button.classList.toggle("game-spent", isSpent);
  }
}

/** @type {(root: HTMLElement, opened: GameCase, progress: CaseProgress, view: GameView) => void} */
function showViews(root, opened, progress, view) {
  const records = ["", ...progress.runs].map((name, place) => ({
    name: name || "routine test", run: opened.runs[`${place} ${name}`], kind: /** @type {SignalKind} */ ("observed"),
  }));
  if (progress.stage !== "open") records.push({ name: "held-out motion", run: opened.heldOut, kind: "heldout" });
  const shown = records[view.record] ?? records[0];
  gameInputs(root, "records").forEach((radio, i) => {
    const label = /** @type {HTMLElement} */ (radio.parentElement);
    one(label, "span").textContent = records[i]?.name ?? "";
    label.hidden = !records[i];
    radio.checked = records[i] === shown;
  });

  const outcome = outcomeOf(opened, progress);
  const fit = view.model === "fit" ? outcome : undefined;
  const [ofDatasheet, ofFit] = gameInputs(root, "models");
  ofFit.disabled = !outcome;
  (fit ? ofFit : ofDatasheet).checked = true;

  const { name, run, kind } = shown;
  const [views, y] = [gamePart(root, "views"), residualOf(run, fit)];
  const plots = run.features.map((x, i) => gamePlot({ x, y, name: GAME_FEATURES[i], kind, noise: Number(views.dataset.noise) }));
  all(views, ".game-plot").forEach((plot) => plot.remove());
  views.insertAdjacentHTML("beforeend", plots.join(""));
  poseMachine(gamePart(root, "machine"), run.features[1]);
  showKey(gamePart(root, "key"), kind, fit ? `${name}: what your fit leaves` : `${name}: the datasheet's residual, RMS ${run.rms}`);
}

/** @type {(root: HTMLElement, rules: GameRules, progress: CaseProgress, outcome?: GameOutcome) => void} */
function showDiagnosis(root, { sizeNames }, { faults, stage }, outcome) {
  for (const box of gameInputs(root, "faults")) {
    box.checked = faults.includes(box.value);
    box.disabled = stage !== "open";
  }
  const advice = faults.length ? "A case has at most two faults. Untick the others." : "Tick a fault to fit it to all your runs.";
  announce(gamePart(root, "advice"), outcome ? "" : advice);
  const fitted = Object.entries(outcome?.fitted ?? {}).map(([name, text]) => [`Fitted ${sizeNames[name]}`, text]);
  showReadouts(gamePart(root, "fitted"), "observed", outcome ? [...fitted, ["RMS left on your runs", outcome.left]] : []);
  gamePart(root, "submit").toggleAttribute("disabled", !outcome || stage !== "open");
}

/** @type {(root: HTMLElement, opened: GameCase, outcome?: GameOutcome) => void} */
function showScore(root, { heldOut }, outcome) {
  gamePart(root, "scored").hidden = !outcome;
  showReadouts(gamePart(root, "score"), "heldout", outcome ? [["RMS error on the unseen motion", outcome.score]] : []);
  const noise = Number(gamePart(root, "views").dataset.noise);
  const curve = { x: heldOut.features[0], y: residualOf(heldOut, outcome), name: GAME_FEATURES[0], noise };
  gamePart(root, "exam").innerHTML = outcome ? gamePlot({ ...curve, kind: "heldout" }) : "";
  showKey(gamePart(root, "exam-key"), "heldout", "what your fit leaves");
}

/** @type {(root: HTMLElement, rules: GameRules, opened: GameCase, outcome?: GameOutcome) => void} */
function showOracle(root, { sizeNames }, { truth }, outcome) {
  gamePart(root, "revealed").hidden = !outcome;
  gamePart(root, "reveal").toggleAttribute("disabled", Boolean(outcome));
  const verdict = gamePart(root, "verdict");
  verdict.className = outcome ? `tr-note ${outcome.solved ? "tr-correct" : "tr-incorrect"}` : "";
  verdict.replaceChildren(...(outcome ? [withText("strong", outcome.verdict), ` ${outcome.explanation}`] : []));
  const sizes = Object.entries(truth.faults).map(([name, text]) => [`True ${sizeNames[name]}`, text]);
  showReadouts(gamePart(root, "truth"), "diagnostic", outcome ? [...sizes, ["RMS error of the true values", truth.score]] : []);
}

/** @type {(tag: string, text: string) => HTMLElement} */
const withText = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });

/**
 * A screen reader says a status again whenever it is rewritten.
 * @type {(status: HTMLElement, text: string) => void}
 */
function announce(status, text) {
  if (status.textContent !== text) status.textContent = text;
}

/** @type {(key: HTMLElement, kind: SignalKind, text: string) => void} */
function showKey(key, kind, text) {
  key.innerHTML = signalKey(kind) + signalMark(kind);
  one(key, "svg").after(`${text} `);
}

/** @type {(list: HTMLElement, kind: SignalKind, readouts: string[][]) => void} */
function showReadouts(list, kind, readouts) {
  const rows = readouts.map(([name, text]) => {
    const [row, value] = [document.createElement("div"), withText("dd", `${text} `)];
    const hasNumber = /\d/.test(text);
    if (hasNumber) value.insertAdjacentHTML("beforeend", signalMark(kind));
    row.append(withText("dt", name), value);
    return row;
  });
  if (list.textContent !== rows.map((row) => row.textContent).join("")) list.replaceChildren(...rows);
}

/* exported startChecked */

/** @typedef {{value: number, margin: number, status: string, message: string}} Reply */

/** @type {Record<string, string>} */
const OPENINGS = { correct: "Correct. ", incorrect: "Not yet. " };

/**
 * A code or numeric exercise: its numbers, its editor, and for a numeric one its answer box.
 * @param {HTMLElement} section
 * @param {{name: string, problems: {data: string, replies: Reply[]}[]}} settings
 */
function startChecked(section, { name, problems }) {
  /** @type {HTMLTextAreaElement} */
  const area = part(section, "editor").firstElementChild;
  /** @type {HTMLInputElement | null} */
  const field = section.querySelector(".work-answer input");
  const [again, stop, output] = ["again", "stop", "output"].map((name) => part(section, name));
  const starter = area.defaultValue;
  /** @type {{value: string}} */
  let editor = area;
  /** @type {AbortController | undefined} */
  let running;
  /** @type {string | undefined} The code that Start again replaced, until the next edit. */
  let replaced;
  let seed = 0;

  /** @param {Work} work */
  function show(work) {
    seed = problems[work.seed ?? 0] ? (work.seed ?? 0) : 0;
    if (problems.length > 1) part(section, "data").textContent = `# seed ${seed}\n${problems[seed].data}`;
    if (editor.value !== (work.draft ?? starter)) editor.value = work.draft ?? starter;
    if (field && field.value !== (work.typed ?? "")) field.value = work.typed ?? "";
    area.rows = editor.value.split("\n").length;
    again.textContent = replaced === undefined ? "Start again" : "Bring my code back";
    if (!running) showVerdict(section, work);
  }

  const keep = keptWork(section, (work) => {
    replaced = undefined;
    show(work);
  });
  /** @param {Work} changes */
  const change = (changes) => show(keep(changes));

  /** @type {(verdict: {status: string, message: string}, stale?: boolean) => void} */
  function judged({ status, message }, stale = false) {
    change({ status, message, stale, ...(status === "correct" && { done: true }) });
  }

  function edited() {
    replaced = undefined;
    change({ draft: editor.value, ...(!field && { stale: true }) });
  }

  function clear() {
    running?.abort("Stopped.");
    running = undefined;
    stop.disabled = true;
    output.replaceChildren();
    output.hidden = true;
    part(section, "figures").replaceChildren();
  }

  async function run() {
    clear();
    const [thisRun, code, thisSeed] = [(running = new AbortController()), editor.value, seed];
    stop.disabled = false;
    showVerdict(section, { status: "running", message: "Starting Python. The first time takes a few seconds…" });
    const outcome = await runPython(`${section.dataset.exercise}-${seed}`, code, thisRun, {
      began: () => showVerdict(section, { status: "running", message: "Running…" }),
      printed: (text) => (output.append(text), (output.hidden = false)),
    });
    if (running !== thisRun) return;
    running = undefined;
    if (document.activeElement === stop) part(section, "run").focus();
    stop.disabled = true;
    for (const [svg, alt] of outcome.figures ?? []) {
      // As an image, whatever the code drew can do nothing but show.
      const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
      part(section, "figures").append(Object.assign(new Image(), { src, alt }));
    }
    let message = (OPENINGS[outcome.status] ?? "") + outcome.message;
    if (field && outcome.status === "blank") message = `It ran. Type your answer in the box, or set ${name} in the code.`;
    judged({ status: outcome.status, message }, code !== editor.value || seed !== thisSeed);
  }

  /** @param {string} text */
  function checkTyped(text) {
    const { value, remark } = Reflect.get(window, "tangentsQuestions").readNumber(text);
    if (!Number.isFinite(value)) return judged({ status: "blank", message: remark });
    const reply = problems[seed].replies.find((reply) => Math.abs(value - reply.value) <= reply.margin) ?? {
      status: "incorrect",
      message: `${OPENINGS.incorrect}${value} is not the value for these data. Check each term and its units.`,
    };
    judged({ status: reply.status, message: `${reply.message} ${remark}`.trim() });
  }

  const noVerdict = { status: undefined, message: undefined, stale: undefined };
  part(section, "run").addEventListener("click", run);
  stop.addEventListener("click", () => running?.abort("Stopped."));
  again.addEventListener("click", () => {
    clear();
    const draft = replaced;
    replaced = draft === undefined && editor.value !== starter ? editor.value : undefined;
    change({ draft, ...noVerdict });
  });
  part(section, "new")?.addEventListener("click", () => {
    clear();
    change({ seed: (seed + 1) % problems.length, typed: undefined, ...noVerdict });
  });
  field?.addEventListener("input", () => change({ typed: field.value, ...noVerdict }));
  field?.form?.addEventListener("submit", (event) => (event.preventDefault(), checkTyped(field.value)));
  area.addEventListener("input", edited);
  area.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.shiftKey || event.ctrlKey || event.metaKey)) (event.preventDefault(), run());
  });
  part(section, "editor").addEventListener("focusin", startPython);

  // The text area serves until the editor is about to come into view, and for good if that cannot be loaded.
  const nearness = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    nearness.disconnect();
    await loadPart("editor.js").catch(() => {});
    editor = Reflect.get(window, "tangentsEditor")?.replace(area, { edited, run }) ?? area;
  }, { rootMargin: "1000px" });
  nearness.observe(area);
}

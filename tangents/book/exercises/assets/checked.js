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
  const [back, stop, output] = ["back", "stop", "output"].map((name) => part(section, name));
  const starter = area.defaultValue;
  /** @type {{value: string}} */
  let editor = area;
  /** @type {AbortController | undefined} */
  let running;
  /** @type {Work} */
  let shown = {};
  let seed = 0;

  /** @param {Work} work */
  function show(work) {
    shown = work;
    seed = problems[work.seed ?? 0] ? (work.seed ?? 0) : 0;
    if (problems.length > 1) part(section, "data").textContent = `# seed ${seed}\n${problems[seed].data}`;
    if (editor.value !== (work.draft ?? starter)) editor.value = work.draft ?? starter;
    if (field && field.value !== (work.typed ?? "")) field.value = work.typed ?? "";
    area.rows = editor.value.split("\n").length;
    back.hidden = work.replaced === undefined;
    if (!running) showVerdict(section, work);
  }

  const keep = keptWork(section, show);
  /** @param {Work} changes */
  const change = (changes) => show(keep(changes));

  /** @param {Work} verdict */
  function judged(verdict) {
    change({ ran: false, stale: false, ...verdict, ...(verdict.status === "correct" && { done: true }) });
  }

  function edited() {
    change({ draft: editor.value, stale: shown.ran });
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
    const [code, thisSeed] = [editor.value, seed];
    const thisRun = new AbortController();
    running = thisRun;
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
    judged({ status: outcome.status, message, ran: true, stale: code !== editor.value || seed !== thisSeed });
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
  /** @param {string | undefined} draft The code that it displaces is kept, so that no button loses any. */
  function swapIn(draft) {
    clear();
    const displaced = editor.value === starter ? undefined : editor.value;
    change({ draft, replaced: displaced ?? (draft === undefined ? shown.replaced : undefined), ...noVerdict });
  }
  part(section, "again").addEventListener("click", () => swapIn(undefined));
  back.addEventListener("click", () => swapIn(shown.replaced));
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

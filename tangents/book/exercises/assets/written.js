/* exported startWritten */

/**
 * A written exercise: a box for the attempt, and a tick for each point that a good answer contains.
 * @param {HTMLElement} section
 * @param {{points: string[]}} settings
 */
function startWritten(section, { points }) {
  /** @type {HTMLTextAreaElement} */
  const attempt = part(section, "attempt");
  const boxes = [...section.querySelectorAll("details.checklist li")].map((item, i) => {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", autocomplete: "off", value: points[i] });
    const [label, words] = [document.createElement("label"), document.createElement("span")];
    words.append(...(item.querySelector("p") ?? item).childNodes);
    label.append(box, words);
    item.replaceChildren(label);
    return box;
  });

  function tally() {
    const ticks = boxes.filter((box) => box.checked).map((box) => box.value);
    const done = ticks.length > 0 && ticks.length === boxes.length;
    const message = ticks.length ? `By your own count, it has ${ticks.length} of the ${boxes.length} points.` : "";
    showVerdict(section, { status: done ? "correct" : "blank", message });
    return { ticks, done };
  }

  function fit() {
    attempt.parentElement?.setAttribute("data-printed", attempt.value);
    attempt.rows = Math.min(20, Math.max(5, attempt.value.split("\n").length + 1));
  }

  const keep = keptWork(section, (work) => {
    if (attempt.value !== (work.draft ?? "")) attempt.value = work.draft ?? "";
    for (const box of boxes) box.checked = work.ticks?.includes(box.value) ?? false;
    tally();
    fit();
  });
  attempt.addEventListener("input", () => (keep({ draft: attempt.value }), fit()));
  for (const box of boxes) box.addEventListener("change", () => keep(tally()));
}

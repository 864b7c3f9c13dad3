// Checks the forms written by questions.py. Listeners sit on the document, so one copy serves every question.
(() => {
  if (Reflect.has(window, "tangentsQuestions")) return;
  Reflect.set(window, "tangentsQuestions", { readNumber });

  /**
   * 6.28, 6,28, 628e-2 and 157/25 are one number. Anything else is NaN, never a guess.
   * @param {string} text
   */
  function parseNumber(text) {
    const parts = text.replace(/[−–]/g, "-").split("/");
    const numbers = parts.map((part) => {
      const plain = part.trim().replace(/^([+-])\s+/, "$1").replace(",", ".");
      return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
    });
    return parts.length > 2 ? NaN : numbers[0] / (numbers[1] ?? 1);
  }

  /**
   * The number, and what the reader should be told about how it was read. The exercises use this too.
   * @param {string} text
   */
  function readNumber(text) {
    const value = parseNumber(text);
    if (!Number.isFinite(value)) return { value, remark: "Type one number without its unit, such as 1.5, 1,5 or 15e-1." };
    const mayMeanThousands = /^[^1-9]*[1-9]\d{0,2},\d{3}\s*$/.test(text) && Math.abs(value) >= 1;
    return { value, remark: mayMeanThousands ? `The comma was read as a decimal point: ${value}.` : "" };
  }

  /** @param {Element} form */
  function repliesTo(form) {
    /** @param {string} selector */
    const find = (selector) => /** @type {HTMLInputElement} */ (form.querySelector(selector));
    /** @param {string} text */
    const message = (text) => Object.assign(find("[data-message]"), { textContent: text });
    const field = find("input[type=text]");
    if (!field) {
      const picked = find("input:checked");
      return [picked ? form.querySelector(`[data-option="${picked.value}"]`) : message("Pick an option first.")];
    }
    const { value, remark } = readNumber(field.value);
    if (!Number.isFinite(value)) return [message(remark)];
    const match = [...form.querySelectorAll("[data-value]")].find(
      (reply) => Math.abs(value - Number(reply.getAttribute("data-value"))) <= Number(reply.getAttribute("data-margin")),
    );
    const reply = match ?? form.querySelector("[data-otherwise]");
    return remark ? [reply, message(remark)] : [reply];
  }

  /** @type {(form: Element, replies: (Element | null)[]) => void} */
  function show(form, replies) {
    for (const note of form.querySelectorAll(".tr-note")) note.toggleAttribute("hidden", !replies.includes(note));
  }

  document.addEventListener("submit", (event) => {
    if (!(event.target instanceof Element && event.target.matches("form.question"))) return;
    event.preventDefault();
    show(event.target, repliesTo(event.target));
  }, true);

  document.addEventListener("input", (event) => {
    const form = event.target instanceof Element && event.target.closest("form.question");
    if (form) show(form, []);
  }, true);
})();

// Remembers the answers to a lesson's questions. An answer that was checked is checked again, by this edition.
document.addEventListener("DOMContentLoaded", () => {
  /** @type {(form: HTMLFormElement, key: string) => void} */
  function remember(form, key) {
    const inputs = [...form.querySelectorAll("input")];
    const field = inputs.find((input) => input.type === "text");
    let isRestoring = false;

    /** @param {Event} event */
    function keep(event) {
      const answer = field ? field.value : inputs.find((input) => input.checked)?.dataset.says;
      if (isRestoring || answer === undefined) return;
      const [checked, section] = [event.type === "submit", form.closest("section")?.id];
      bookMemory.keep(key, { [field ? "typed" : "choice"]: answer, checked, section });
    }

    form.addEventListener("input", keep);
    form.addEventListener("submit", keep);
    bookMemory.watch(key, (record) => {
      isRestoring = true;
      if (field) field.value = typeof record?.typed === "string" ? record.typed : "";
      else for (const input of inputs) input.checked = input.dataset.says === record?.choice;
      form.dispatchEvent(new Event("input"));
      if (record?.checked === true && (field?.value || inputs.some((input) => input.checked))) form.requestSubmit();
      isRestoring = false;
    });
  }

  const page = Reflect.get(window, "bookPage");
  const keys = new Set();
  for (const form of document.forms) {
    if (!form.dataset.question || form.closest("[data-exercise]")) continue;
    let key = `question/${page}/${form.dataset.question}`;
    while (keys.has(key)) key += "+"; // Two prompts that differ only in their numbers.
    keys.add(key);
    remember(form, key);
  }
});

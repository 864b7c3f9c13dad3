// The page "Your work": progress by lesson, saving, loading and erasing.
document.addEventListener("DOMContentLoaded", () => {
  const { chapters, TROUBLES, make, address, tally, placeOf } = bookProgress;
  /** @type {(name: string) => HTMLElement} */
  const part = (name) => /** @type {HTMLElement} */ (document.getElementById(`work-${name}`));
  /** @type {(count: number, noun: string) => string} */
  const several = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

  /** @type {(status: string, text: string, isFault?: boolean) => void} */
  function say(status, text, isFault = false) {
    part(status).replaceChildren(make("p", { className: `tr-note tr-${isFault ? "incorrect" : "correct"}` }, text));
  }

  function showProgress() {
    const entries = bookMemory.entries();
    const lessons = chapters.filter(({ exercises }) => exercises.length)
      .map((chapter) => ({ ...chapter, ...tally(chapter, entries) }));
    const sum = (/** @type {"done" | "total"} */ field) => lessons.reduce((count, lesson) => count + lesson[field], 0);
    const begun = lessons.filter(({ isBegun }) => isBegun).length;
    part("progress").textContent = begun
      ? `You have done ${sum("done")} of the ${sum("total")} exercises, and begun ${begun} of the ${lessons.length} lessons.`
      : "You have not begun a lesson in this browser yet.";
    part("lessons").replaceChildren(...lessons.map(({ page, title, done, total, isBegun }) => make(
      "li", {},
      make("a", { href: address(page) }, title),
      make("progress", { max: total, value: done, ariaHidden: "true" }),
      make("span", {}, isBegun ? `${done} of ${total} done` : "not begun"),
    )));
  }

  /** @type {(record: WorkRecord) => string} */
  function asText(record) {
    const written = [record.draft, record.replaced, record.typed, record.choice, record.ticks].flat();
    return written.filter((text) => text && typeof text === "string").join("\n\n") || JSON.stringify(record, null, 1);
  }

  /** @type {(changes: Map<string, unknown>, success: string) => Promise<void>} */
  async function settle(changes, success) {
    const trouble = await bookMemory.replace(changes);
    say("file-status", trouble ? `Nothing was changed. ${TROUBLES[trouble]}` : success, Boolean(trouble));
    part("file-status").focus();
  }

  /** @type {(name: string, key: string, entry: WorkEntry) => HTMLElement} */
  function versionSetAside(name, key, entry) {
    const place = placeOf(key, entry);
    const current = bookMemory.entries().get(key);
    const when = (/** @type {WorkEntry} */ { changed }) =>
      new Date(changed).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
    /** @type {(label: string, version: WorkEntry) => HTMLElement[]} */
    const shown = (label, version) => [make("p", {}, `${label}, from ${when(version)}:`), make("pre", {}, asText(version.record))];

    function swap() {
      if (bookMemory.isNewer(bookMemory.everything().get(key))) return say("file-status", TROUBLES.newer, true);
      /** @type {Map<string, unknown>} */
      const changes = new Map(current && [workFile.setAside(key, current)]);
      changes.set(key, { ...entry, changed: Date.now() }).set(name, null);
      settle(changes, "The two versions have changed places.");
    }

    const discard = () => confirm("Discard the version that was set aside? This cannot be undone.") &&
      settle(new Map([[name, null]]), "That version is discarded.");
    return make(
      "li", {},
      place ? make("a", { href: place.href }, place.title) : key,
      ...(current ? shown("In use", current) : []),
      ...shown("Set aside", entry),
      make("button", { type: "button", onclick: swap }, "Use this version"), " ",
      make("button", { type: "button", onclick: discard }, "Discard it"),
    );
  }

  function showSetAside() {
    const versions = [...bookMemory.entries()].sort(([, a], [, b]) => b.changed - a.changed).flatMap(([name, entry]) => {
      const { key, record } = entry.record;
      const isAside = name.startsWith(workFile.SET_ASIDE) && typeof key === "string" && bookMemory.isObject(record);
      return isAside ? [versionSetAside(name, key, { ...entry, record })] : [];
    });
    part("set-aside").replaceChildren(...versions);
  }

  /** @param {File} file */
  async function load(file) {
    const { changes, counts } = workFile.merge(await workFile.read(file));
    const trouble = await bookMemory.replace(changes);
    if (trouble) throw new Error(TROUBLES[trouble]);
    const report = [
      `Loaded ${file.name}: ${several(counts.added, "answer")} added, ${counts.updated} updated, ${counts.unchanged} left unchanged.`,
    ];
    if (counts.setAside) report.push(`Set aside below: ${several(counts.setAside, "earlier version")}.`);
    if (counts.skipped) report.push(`Not loaded: ${several(counts.skipped, "answer")} that only a newer edition can merge.`);
    say("file-status", report.join(" "));
  }

  const chooser = /** @type {HTMLInputElement} */ (part("file"));
  part("load").onclick = () => chooser.click();
  chooser.onchange = async () => {
    const file = chooser.files?.[0];
    if (file) await load(file).catch((error) => say("file-status", `Nothing was loaded. ${error.message}`, true));
    chooser.value = ""; // Else choosing the same file again would do nothing.
  };

  part("save").onclick = () => {
    const count = bookMemory.everything().size;
    if (!count) return say("file-status", "There is no work to save yet.", true);
    workFile.save();
    say("file-status", `Look for ${workFile.NAME} among your downloads. It holds ${several(count, "answer")}.`);
  };

  part("erase").onclick = async () => {
    if (!confirm("Erase all your answers, drafts and progress from this browser? This cannot be undone.")) return;
    const trouble = await bookMemory.erase();
    say("erase-status", trouble ? `Nothing was erased. ${TROUBLES[trouble]}` : "Your work is erased.", Boolean(trouble));
  };

  bookMemory.observe(() => {
    for (const name of ["save", "load", "erase"]) part(name).removeAttribute("disabled");
    showProgress();
    showSetAside();
  });
});

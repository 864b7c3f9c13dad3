// Shows what the book remembers: progress in the contents, the way back to work, and a warning if nothing can be kept.

/* exported bookProgress */
const bookProgress = (() => {
  /**
   * @typedef {{page: string, title: string, exercises: {id: string, title: string}[]}} Chapter
   * @type {Chapter[]} Every page in reading order, from tangents/book/progress.py.
   */
  const chapters = Reflect.get(window, "bookChapters") ?? [];
  const YOUR_WORK = "book/your-work";
  const TROUBLES = {
    refused: "This browser does not let the book store anything. To have your work kept, allow site data for this page.",
    full: "This browser’s storage for the book is full.",
    newer: "A newer edition of the book has stored work here, which this edition leaves alone. Open the newer one.",
  };

  /**
   * An element with its properties and contents. Strings become text, never markup.
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
   * @param {(Node | string)[]} children
   */
  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  /** @type {(page: string, anchor?: string) => string} */
  const address = (page, anchor = "") =>
    `${document.documentElement.dataset.content_root}${page}.html${anchor && `#${encodeURIComponent(anchor)}`}`;

  /** @type {(chapter: Chapter, entries: Map<string, WorkEntry>) => {done: number, total: number, isBegun: boolean}} */
  function tally({ page, exercises }, entries) {
    const records = exercises.map(({ id }) => entries.get(`exercise/${id}`)?.record);
    const hasOtherWork = [...entries].some(([key, entry]) => entry.page === page && /^(question|mystery)\//.test(key));
    const done = records.filter((record) => record?.done === true).length;
    return { done, total: exercises.length, isBegun: hasOtherWork || records.some(Boolean) };
  }

  /**
   * Where in this edition a piece of work belongs. An exercise is found by its id, even if it has moved.
   * @type {(key: string, entry: WorkEntry) => {href: string, title: string} | undefined}
   */
  function placeOf(key, { page, record }) {
    for (const chapter of chapters) {
      const exercise = chapter.exercises.find(({ id }) => key === `exercise/${id}`);
      if (exercise) return { href: address(chapter.page, `ex-${exercise.id}`), title: `${chapter.title} · ${exercise.title}` };
    }
    const chapter = chapters.find((chapter) => chapter.page === page && (chapter.exercises.length || key.startsWith("question/")));
    return chapter && { href: address(page, typeof record.section === "string" ? record.section : ""), title: chapter.title };
  }

  function markContents() {
    /** @type {(href: string) => string} Some hosts drop the suffix. */
    const path = (href) => new URL(href, location.href).pathname.replace(/\.html$/, "");
    const links = /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll(".bd-docs-nav a"));
    const linkTo = new Map([...links].map((link) => [path(link.href), link]));
    const marked = chapters.filter(({ exercises }) => exercises.length)
      .map((chapter) => ({ chapter, link: linkTo.get(path(address(chapter.page))) }));
    bookMemory.observe(() => {
      const entries = bookMemory.entries();
      for (const { chapter, link } of marked) {
        const { done, total, isBegun } = tally(chapter, entries);
        const mark = make("span", { className: "lesson-progress", role: "img" }, `${done}/${total}`);
        mark.ariaLabel = mark.title = `${done} of ${total} exercises done`;
        mark.classList.toggle("complete", done === total);
        const earlier = link?.querySelector(".lesson-progress");
        if (isBegun && earlier?.isEqualNode(mark)) continue;
        earlier?.remove();
        if (isBegun) link?.append(mark);
      }
    });
  }

  function offerToCarryOn() {
    const line = make("p", { className: "carry-on" });
    bookMemory.observe(() => {
      const latestFirst = [...bookMemory.entries()].filter(([key]) => !key.startsWith(workFile.SET_ASIDE))
        .sort(([, a], [, b]) => b.changed - a.changed);
      const place = latestFirst.map(([key, entry]) => placeOf(key, entry)).find(Boolean);
      if (!place) return line.remove();
      line.replaceChildren(
        make("a", { href: place.href }, make("strong", {}, "Carry on: "), place.title),
        make("a", { href: address(YOUR_WORK) }, "Your work"),
      );
      document.querySelector("article h1")?.after(line);
    });
  }

  /** A warning stands above the exercises, and wherever else the reader then works. */
  function warnOfTrouble() {
    /** @type {Element | null | undefined} */
    let inUse;
    /** @param {Event} event */
    const noteUse = ({ target }) => {
      inUse = target instanceof Element ? target.closest("article section > :not(section)") : null;
    };
    for (const kind of ["input", "click"]) document.addEventListener(kind, noteUse, true);
    /** @type {WorkTrouble | undefined} */
    let shown;

    bookMemory.observe(() => {
      const trouble = bookMemory.trouble();
      if (trouble !== shown) document.querySelectorAll(".memory-warning").forEach((warning) => warning.remove());
      shown = trouble;
      if (!trouble) return;
      const heading = document.querySelector("article [id^='ex-']")?.closest("section")?.parentElement?.querySelector("h2");
      for (const block of [heading, document.querySelector(".your-work"), inUse]) {
        if (!block || block.parentElement?.querySelector(":scope > .memory-warning")) continue;
        block.after(make(
          "p", { className: "memory-warning", role: "alert" },
          make("strong", {}, "Your work is not being saved. "),
          `${TROUBLES[trouble]} You can carry on, but what you do now lasts only until you leave this page. `,
          make("button", { type: "button", onclick: workFile.save }, "Save it to a file"),
        ));
      }
    });
  }

  document.addEventListener("DOMContentLoaded", () => {
    markContents();
    warnOfTrouble();
    if (Reflect.get(window, "bookPage") === chapters[0]?.page) offerToCarryOn();
  });
  return { chapters, TROUBLES, make, address, tally, placeOf };
})();

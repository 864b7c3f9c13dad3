// A search result links to page.html?find=WORDS#section. Mark those words, and bring their passage into view.
{
  const PASSAGES = "h1, h2, h3, h4, h5, h6, p, dt, tr, pre";
  const NOT_SEARCHED = "details, .cell_output, .math, .starter, .cm-editor, .notebook-link";
  const WORD = /([\p{L}\p{M}\p{N}]+)/u;

  /** @param {Element} passage */
  const textsOf = (passage) => {
    const walker = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
    return texts.filter((text) => !text.parentElement?.closest(NOT_SEARCHED));
  };

  /** The first with the most of the words, and together if possible. @param {Element} place @param {string[]} wanted */
  const bestPassage = (place, wanted) => {
    const passages = place.matches("dt")
      ? [place, ...(place.nextElementSibling?.children ?? [])]
      : [...place.querySelectorAll(PASSAGES)].filter((passage) => passage.closest("section[id]") === place);
    const scores = passages.map((passage) => {
      const words = textsOf(passage).flatMap((text) => text.data.split(WORD).filter((_, i) => i % 2));
      const isTogether = ` ${words.join(" ")} `.includes(` ${wanted.join(" ")} `);
      return wanted.filter((word) => words.includes(word)).length + Number(isTogether);
    });
    return passages[scores.indexOf(Math.max(1, ...scores))];
  };

  /** @param {Text} text @param {string[]} wanted */
  const markWords = (text, wanted) => {
    const pieces = text.data.split(WORD).map((piece) =>
      wanted.includes(piece) ? Object.assign(document.createElement("mark"), { textContent: piece }) : piece,
    );
    if (pieces.some((piece) => piece instanceof Element)) text.replaceWith(...pieces);
  };

  document.addEventListener("DOMContentLoaded", () => {
    const wanted = new URLSearchParams(location.search).get("find")?.split(" ").filter(Boolean) ?? [];
    const place = document.getElementById(location.hash.slice(1));
    const passage = wanted.length && place && bestPassage(place, wanted);
    if (!passage) return;
    for (const text of textsOf(passage)) markWords(text, wanted);

    // After a reload or Back, or once the reader has moved, the place on the page is theirs.
    const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    let isOurs = visit.type === "navigate";
    for (const kind of ["wheel", "pointerdown", "keydown"]) {
      addEventListener(kind, () => (isOurs = false), { once: true, passive: true });
    }
    const show = () => isOurs && passage.querySelector("mark")?.scrollIntoView({ behavior: "instant", block: "center" });
    show();
    addEventListener("load", show);
    document.addEventListener("typeset", show);
  });
}

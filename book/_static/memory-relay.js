// From file://, Firefox gives each page a localStorage of its own. There every page keeps the reader's work in that of
// one hidden frame, memory-frame.html, and talks to it by messages.

/* exported frameShelf */
/** @returns {WorkShelf | undefined} The frame's storage, if this page needs it. */
function frameShelf() {
  if (location.protocol !== "file:" || !navigator.userAgent.includes("Firefox/")) return undefined;
  const PATIENCE_MS = 5000;
  const frame = Object.assign(document.createElement("iframe"), { hidden: true, title: "The book's memory" });
  frame.src = new URL("memory-frame.html", /** @type {HTMLScriptElement} */ (document.currentScript).src).href;
  /** @type {((trouble: WorkTrouble | undefined) => void)[]} The frame answers in the order in which it was asked. */
  const waiting = [];
  let hasAnswered = false;

  return {
    open(report) {
      addEventListener("message", ({ source, data }) => {
        if (source !== frame.contentWindow) return;
        hasAnswered = true;
        if ("items" in data) report(data.items);
        else waiting.shift()?.(data.trouble);
      });
      addEventListener("load", () => setTimeout(() => hasAnswered || report(undefined), PATIENCE_MS));
      document.head.append(frame);
    },
    async write(changes) {
      if (!hasAnswered) return "refused";
      frame.contentWindow?.postMessage(changes, "*"); // A file has no origin to name.
      return new Promise((resolve) => waiting.push(resolve));
    },
  };
}

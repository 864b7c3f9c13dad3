// Fitting an explorer to the screen: a phone's, or the whole of a lecture hall's.
/* exported keepInView, offerFullScreen */

const PHONE = matchMedia("(max-width: 719px)");
const MOSTLY = 0.9;

/**
 * On a phone the controls stay at the foot of the screen while the panels scroll past. If a control changes
 * only panels that are out of sight, the first trades places with one that is in sight.
 * Returns the function to call with the slots that each new frame changed.
 * @param {HTMLElement} root
 * @returns {(changed: HTMLElement[]) => void}
 */
function keepInView(root) {
  const panels = all(root, ".tr-panels > div");
  const form = one(root, "form");
  panels.forEach((panel, i) => {
    panel.style.setProperty("--tr-order", String(i));
    one(panel, ".tr-stage").dataset.number = `${i + 1} of ${panels.length}`;
  });

  // Looking forces a layout, so do it once for each touch of a control and not for each frame.
  /** @type {EventTarget | null} */
  let touched = null;
  let isPending = false;
  let isHandled = false; // A panel must not move while its handle is held.
  /** @param {Event} event */
  function note(event) {
    isPending ||= event.target !== touched;
    touched = event.target;
  }
  form.addEventListener("input", note, { capture: true });
  form.addEventListener("click", (event) => {
    if (event.target === form.querySelector(".tr-play")) note(event);
    else if (event.target instanceof HTMLButtonElement) isPending = false;
  }, { capture: true });
  form.addEventListener("change", () => (touched = null));
  addEventListener("scroll", () => (touched = null), { passive: true });
  root.addEventListener("pointerdown", (event) => {
    touched = null;
    isHandled = /** @type {Element} */ (event.target).matches(".tr-handle");
  });

  return (changed) => {
    if (!isPending || isHandled || !changed.length || !PHONE.matches) return;
    const wanted = panels.filter((panel) => changed.some((slot) => panel.contains(slot)));
    if (!wanted.length) return one(root, ".tr-readouts").scrollIntoView({ behavior: "instant", block: "nearest" });
    isPending = false;
    const floor = Math.min(form.getBoundingClientRect().top, innerHeight);
    // A page with a header that stays on screen declares its height in this way.
    const ceiling = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop) || 0;
    /** @param {HTMLElement} panel */
    function seen(panel) {
      const box = one(panel, ".tr-stage").getBoundingClientRect();
      return (Math.min(box.bottom, floor) - Math.max(box.top, ceiling)) / box.height;
    }
    /** @param {HTMLElement[]} some */
    const mostSeen = (some) => some.reduce((best, panel) => (seen(panel) > seen(best) ? panel : best));
    const showing = mostSeen(panels);
    if (seen(mostSeen(wanted)) < Math.min(seen(showing), MOSTLY)) {
      root.classList.add("tr-reordered");
      const orders = [showing, wanted[0]].map((panel) => panel.style.getPropertyValue("--tr-order"));
      [wanted[0], showing].forEach((panel, i) => panel.style.setProperty("--tr-order", orders[i]));
    }
    // While the controls are held at the foot of the screen, scrolling does not move them from under the finger.
    const best = mostSeen(wanted);
    if (seen(best) < MOSTLY && Math.abs(form.getBoundingClientRect().bottom - innerHeight) < 2) {
      const box = one(best, ".tr-stage").getBoundingClientRect();
      scrollBy({ top: box.top < ceiling ? box.top - ceiling : box.bottom - floor, behavior: "instant" });
    }
  };
}

/** @param {HTMLElement} root */
function offerFullScreen(root) {
  if (!document.fullscreenEnabled) return;
  addButton(root, "Full screen", (button) => {
    root.onfullscreenchange = () => (button.textContent = document.fullscreenElement ? "Leave full screen" : "Full screen");
    if (document.fullscreenElement) document.exitFullscreen();
    else root.requestFullscreen();
  });
}

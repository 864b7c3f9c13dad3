// Fitting an explorer to the screen: a phone's, or the whole of a lecture hall's.
/* exported keepInView, offerFullScreen */

const PHONE = matchMedia("(max-width: 719px)");

/**
 * On a phone the controls stay at the foot of the screen while the panels scroll past. If a control changes
 * only what is out of sight, that trades places with what is in sight.
 * Returns the function to call with the slots that each new frame changed.
 * @param {HTMLElement} root
 * @returns {(changed: HTMLElement[]) => void}
 */
function keepInView(root) {
  const blocks = all(root, ".tr-panels > div, .tr-readouts");
  const form = one(root, "form");
  blocks.forEach((block, i) => block.style.setProperty("--tr-order", String(i)));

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
  form.addEventListener("click", (event) => event.target === form.querySelector(".tr-play") && note(event));
  form.addEventListener("change", () => (touched = null));
  addEventListener("scroll", () => (touched = null), { passive: true });
  root.addEventListener("pointerdown", (event) => {
    touched = null;
    isHandled = /** @type {Element} */ (event.target).matches(".tr-handle");
  });

  return (changed) => {
    if (!isPending || isHandled || !changed.length || !PHONE.matches) return;
    const affected = blocks.filter((block) => changed.some((slot) => block.contains(slot)));
    const panels = affected.filter((block) => !block.matches(".tr-readouts"));
    const wanted = panels.length ? panels : affected;
    isPending = !panels.length; // A later frame may yet change a panel.
    const floor = Math.min(form.getBoundingClientRect().top, innerHeight);
    /** @param {HTMLElement} block */
    function seen(block) {
      const box = (block.querySelector(".tr-stage") ?? block).getBoundingClientRect();
      return (Math.min(box.bottom, floor) - Math.max(box.top, 0)) / (box.height || Infinity);
    }
    if (wanted.some((block) => seen(block) > 0.6)) return;
    const candidates = blocks.filter((block) => !panels.length || !block.matches(".tr-readouts"));
    const showing = candidates.reduce((best, block) => (seen(block) > seen(best) ? block : best));
    if (wanted.includes(showing)) return;
    const orders = [showing, wanted[0]].map((block) => block.style.getPropertyValue("--tr-order"));
    [wanted[0], showing].forEach((block, i) => block.style.setProperty("--tr-order", orders[i]));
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

// Starts the explorers that static.py wrote.

/** @param {HTMLElement} script */
async function unpack(script) {
  const bytes = Uint8Array.from(atob(script.textContent ?? ""), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {HTMLElement} root */
async function startExplorer(root) {
  /** @type {Tables & {keys: Runs, tracks: Track[], handles: Handle[]}} */
  const film = await unpack(one(root, "script"));
  const [frame, paint, reveal] = [blender(film), makePainter(root), keepInView(root)];
  const controls = makeControls(root, film.tracks, (setting) => {
    const changed = paint(frame(setting));
    rings.forEach((place) => place(setting));
    reveal(changed);
  });
  const rings = film.handles.map((handle) => makeHandle(root, controls, () => handle));
  offerLink(root, controls);
  offerFullScreen(root);
  printTheDefault(controls);

  const linked = linkedSetting(root, film.tracks);
  controls.set(linked ?? controls.get());
  if (linked) {
    // The mathematics above it takes up room once it is typeset.
    await /** @type {any} */ (window).MathJax?.startup?.promise;
    root.scrollIntoView({ behavior: "instant", block: "center" });
  }
}

/**
 * The prose describes the default frame, so paper gets that; the reader's setting comes back afterwards.
 * @param {Controls} controls
 */
function printTheDefault(controls) {
  /** @type {number[] | null} */
  let saved = null;
  /** @param {boolean} on */
  function printing(on) {
    if (on && !saved) {
      saved = controls.get();
      controls.reset();
    } else if (!on && saved) {
      controls.set(saved);
      saved = null;
    }
  }
  addEventListener("beforeprint", () => printing(true));
  addEventListener("afterprint", () => printing(false));
  matchMedia("print").addEventListener("change", (event) => printing(event.matches));
}

document.addEventListener("DOMContentLoaded", () => {
  all(document, ".explorer").forEach((root, i) => {
    root.id = `explorer-${i + 1}`;
    startExplorer(root).catch((error) => {
      const note = Object.assign(document.createElement("p"), { className: "tr-note" });
      note.textContent = "This browser cannot run the controls, so the figure shows its default setting.";
      root.prepend(note);
      console.error(error);
    });
  });
});

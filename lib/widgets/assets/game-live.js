// Starts the mystery game in Jupyter, where the kernel works out each case when it is first opened.
/* exported renderLiveGame */

/** @param {{model: any, el: HTMLElement}} widget */
function renderLiveGame({ model, el }) {
  el.classList.add("mystery-game");
  // These keep JupyterLab from reading the player's keys as notebook shortcuts.
  el.dataset.lmSuppressShortcuts = "true";
  el.addEventListener("keydown", (event) => event.stopPropagation());

  /** @type {Map<number, Promise<GameCase>>} */
  const cases = new Map();
  /** @param {number} seed */
  function loadCase(seed) {
    const loading = cases.get(seed) ?? new Promise((done, fail) => {
      model.on("msg:custom", (/** @type {{seed: number, case?: GameCase, error?: string}} */ answer) => {
        if (answer.seed !== seed) return;
        if (answer.case) done(answer.case);
        else fail(answer.error);
      });
      model.send({ seed });
    });
    cases.set(seed, loading);
    return loading;
  }

  startGame(el, model.get("rules"), loadCase, {
    keep(key, record) {
      model.set("progress", { ...model.get("progress"), [key]: record });
      model.save_changes();
    },
    watch: (key, callback) => callback(model.get("progress")[key]),
  });
}

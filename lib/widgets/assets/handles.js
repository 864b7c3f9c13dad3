// Rings in the panels that move sliders. They are for the hand; the keyboard has the sliders.
/* exported makeHandle */

/**
 * See handles.py.
 * @typedef {{panel: number, takes: string[], moves: string[], places: [number, number][]}} Handle
 */

/**
 * Returns the function that puts the ring where a setting has it. `current` gives the handle, which
 * changes when the axes grow.
 * @param {HTMLElement} root
 * @param {Controls} controls
 * @param {() => Handle} current
 * @returns {(setting: number[]) => void}
 */
function makeHandle(root, controls, current) {
  const { tracks } = controls;
  const [takes, moves] = [current().takes, current().moves].map((names) =>
    names.map((name) => tracks.findIndex((track) => track.name === name)),
  );
  const stage = all(root, ".tr-stage")[current().panel];
  const ring = Object.assign(document.createElement("div"), { className: "tr-handle", title: "Drag" });
  ring.setAttribute("aria-hidden", "true");
  stage.append(ring);

  /** @param {number[]} setting */
  const place = (setting) => current().places[takes.reduce((n, i) => n * tracks[i].texts.length + setting[i], 0)];

  /**
   * Go to the setting whose place is nearest to (x, y) on the screen. With `landing`, stops win when they are close.
   * @type {(x: number, y: number, landing: boolean) => void}
   */
  function follow(x, y, landing) {
    const box = stage.getBoundingClientRect();
    const now = controls.get();
    let settings = [now];
    for (const i of moves) {
      settings = settings.flatMap((setting) => tracks[i].texts.map((_, to) => setting.map((p, n) => (n === i ? to : p))));
    }
    const costs = settings.map((setting) => {
      const [across, down] = place(setting);
      let cost = Math.hypot(box.left + across * box.width - x, box.top + down * box.height - y);
      for (const i of moves) {
        // Where the path crosses itself, stay on the same branch.
        cost += (3 * Math.abs(setting[i] - now[i])) / tracks[i].texts.length;
        if (landing && setting[i] % tracks[i].stride === 0) cost -= LANDING_PX / 2;
      }
      return cost;
    });
    const best = settings[costs.indexOf(Math.min(...costs))];
    for (const i of moves) if (best[i] !== now[i]) controls.move(i, best[i]);
  }

  let grip = [0, 0];
  ring.addEventListener("pointerdown", (event) => {
    const box = ring.getBoundingClientRect();
    grip = [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
    ring.setPointerCapture(event.pointerId);
    event.preventDefault();
  });
  ring.addEventListener("pointermove", (event) => {
    if (ring.hasPointerCapture(event.pointerId)) follow(event.clientX - grip[0], event.clientY - grip[1], false);
  });
  ring.addEventListener("pointerup", (event) => follow(event.clientX - grip[0], event.clientY - grip[1], true));

  return (setting) => {
    const [across, down] = place(setting);
    ring.style.translate = `${100 * across}cqw ${100 * down}cqh`;
  };
}

// The inputs that form.py wrote. A setting is a position on each track.
/* exported makeControls, addButton */

/**
 * @typedef {{name: string, texts: string[], coordinates: number[], stride: number, start: number}} Track
 * @typedef {ReturnType<typeof makeControls>} Controls
 */

const LANDING_PX = 6;

/**
 * `show` paints a setting. Before Play goes on to one, it asks `isReady`, naming the track that it moves along.
 * @param {HTMLElement} root
 * @param {Track[]} tracks
 * @param {(setting: number[]) => void} show
 * @param {(setting: number[], playing: number) => boolean} isReady
 */
function makeControls(root, tracks, show, isReady = () => true) {
  const form = one(root, "form");
  const inputs = tracks.map(({ name }) => /** @type {HTMLInputElement} */ (one(form, `[name="${name}"]`)));
  const values = inputs.map((input) => input.closest(".tr-slider")?.querySelector(".tr-value")?.firstChild);
  const get = () => inputs.map((input) => Number(input.type === "checkbox" ? input.checked : input.value));

  /** @param {number[]} setting */
  function set(setting) {
    get().forEach((position, i) => {
      const input = inputs[i];
      if (input.type === "checkbox") input.checked = Boolean(setting[i]);
      else if (position !== setting[i]) input.value = String(setting[i]);
      const [value, text] = [values[i], tracks[i].texts[setting[i]]];
      if (value && value.nodeValue !== text) input.setAttribute("aria-valuetext", (value.nodeValue = text));
    });
    show(setting);
  }

  /**
   * The setting with track `i` moved.
   * @type {(i: number, position: number) => number[]}
   */
  const moved = (i, position) => get().map((old, n) => (n === i ? position : old));

  /**
   * As if the reader had moved input `i`.
   * @type {(i: number, position: number) => void}
   */
  function move(i, position) {
    inputs[i].value = String(position);
    inputs[i].dispatchEvent(new Event("input", { bubbles: true }));
  }

  const players = all(form, ".tr-play").map((button) => {
    const i = inputs.findIndex((input) => input === button.nextElementSibling);
    return makePlayer(button, inputs[i], (position) => {
      const ready = isReady(moved(i, position), i);
      if (ready) set(moved(i, position));
      return ready;
    });
  });

  function reset() {
    players.forEach((player) => player.rewind());
    set(tracks.map((track) => track.start));
  }

  inputs.forEach((input, i) => input.type === "range" && findStops(input, tracks[i].stride, (to) => move(i, to)));
  form.addEventListener("input", () => set(get()));
  form.addEventListener("change", () => set(get()));
  form.addEventListener("submit", (event) => event.preventDefault());
  // The theme and JupyterLab have their own uses for the arrow keys.
  form.addEventListener("keydown", (event) => event.stopPropagation());
  form.dataset.lmSuppressShortcuts = "true";
  one(form, ".tr-reset").addEventListener("click", reset);
  one(form, "fieldset").removeAttribute("disabled");
  return { tracks, get, set, move, reset };
}

/**
 * The text names a slider's stops. So a hand that lets go beside one lands on it, and Page Up and Down go to the next.
 * @type {(input: HTMLInputElement, stride: number, move: (position: number) => void) => void}
 */
function findStops(input, stride, move) {
  let isHeld = false;
  input.addEventListener("pointerdown", () => (isHeld = true));
  input.addEventListener("change", () => {
    const position = Number(input.value);
    const stop = stride * Math.round(position / stride);
    const reach = Math.min((LANDING_PX * Number(input.max)) / input.clientWidth, stride / 4);
    if (isHeld && stop !== position && Math.abs(stop - position) <= reach) move(stop);
    isHeld = false;
  });
  input.addEventListener("keydown", (event) => {
    isHeld = false;
    const stops = Number(input.value) / stride;
    if (event.key === "PageUp") move(stride * (Math.floor(stops) + 1));
    if (event.key === "PageDown") move(stride * (Math.ceil(stops) - 1));
    if (event.key.startsWith("Page")) event.preventDefault();
  });
}

/**
 * Adds a button at the foot of the explorer.
 * @type {(root: HTMLElement, text: string, act: (button: HTMLButtonElement) => void) => void}
 */
function addButton(root, text, act) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: text });
  button.addEventListener("click", () => act(button));
  const row = root.querySelector(".tr-buttons") ?? root.appendChild(document.createElement("div"));
  row.className = "tr-buttons";
  row.append(button);
}

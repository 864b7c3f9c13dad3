// The view of live.py. It asks the kernel for the frames that it lacks, one request at a time.
/* exported renderLive */

/**
 * A frame is the indices of its marks, or the text of an error.
 * @typedef {Tables & {settings: number[][], frames: (number[] | string)[], growths: number,
 *   backgrounds?: string[], handles?: Handle[]}} Answer
 */

const MOMENTS_PER_REQUEST = 24;
const MOMENTS_AHEAD = 72;
const KEPT_FRAMES = 3000;

/** @param {{model: any, el: HTMLElement}} context */
function renderLive({ model, el }) {
  el.innerHTML = `<div class="explorer">${model.get("markup")}</div>`;
  const root = one(el, ".explorer");
  const alert = Object.assign(document.createElement("pre"), { className: "tr-note tr-incorrect", hidden: true });
  alert.setAttribute("role", "alert");
  one(root, "form").after(alert);

  /** @type {{tracks: Track[], answer: Answer}} */
  const { tracks, answer: opening } = model.get("opening");
  const [paint, reveal] = [makePainter(root), keepInView(root)];
  /** @type {Map<string, Mark[] | string>} */
  const frames = new Map();
  let handles = opening.handles ?? [];
  let growths = -1;
  let isWaiting = false;

  /** @param {number[][]} settings */
  function request(settings) {
    if (isWaiting || !settings.length) return;
    isWaiting = true;
    model.send({ settings, growths });
  }

  /** @param {number[]} setting */
  function show(setting) {
    rings.forEach((place) => place(setting));
    const frame = frames.get(String(setting));
    if (frame) display(frame);
    else request([setting]);
  }

  /** @param {Mark[] | string} frame */
  function display(frame) {
    const error = typeof frame === "string" ? frame : "";
    if (alert.textContent !== error) Object.assign(alert, { textContent: error, hidden: !error });
    root.classList.toggle("tr-stale", Boolean(error));
    if (typeof frame !== "string") reveal(paint(frame));
  }

  /** @type {(setting: number[], playing: number) => boolean} */
  function isReady(setting, playing) {
    const count = Math.min(MOMENTS_AHEAD, tracks[playing].texts.length - setting[playing]);
    const ahead = Array.from({ length: count }, (_, k) => setting.map((p, i) => (i === playing ? p + k : p)));
    request(ahead.filter((moment) => !frames.has(String(moment))).slice(0, MOMENTS_PER_REQUEST));
    return frames.has(String(setting));
  }

  /** @param {Answer} answer */
  function receive(answer) {
    isWaiting = false;
    if (answer.backgrounds && answer.growths !== growths) {
      all(root, ".tr-background").forEach((background, i) => (background.innerHTML = answer.backgrounds?.[i] ?? ""));
      handles = answer.handles ?? [];
      growths = answer.growths;
      frames.clear();
    }
    if (answer.growths === growths) {
      if (frames.size > KEPT_FRAMES) frames.clear();
      const read = markReader(answer);
      answer.frames.forEach((frame, i) => {
        frames.set(String(answer.settings[i]), typeof frame === "string" ? frame : frame.map(read));
      });
      // The hand may have moved on, but a picture that trails it is better than one that waits for it to stop.
      const first = frames.get(String(answer.settings[0]));
      if (first && !frames.has(String(controls.get()))) display(first);
    }
    show(controls.get());
  }

  const controls = makeControls(root, tracks, show, isReady);
  const rings = handles.map((_, i) => makeHandle(root, controls, () => handles[i]));
  offerFullScreen(root);
  model.on("msg:custom", receive);
  receive(opening);
  return () => {
    model.off("msg:custom", receive);
    controls.reset();
  };
}

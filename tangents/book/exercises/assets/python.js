/* exported runPython, startPython, loadPart */
// The page's one Python, in a worker. A loop that never ends can only be stopped by ending the worker.

/** @typedef {{status: string, message: string, figures?: [string, string][]}} Outcome */

const TIME_LIMIT_S = 15;
const PYTHON_FOLDER = new URL("python/", /** @type {HTMLScriptElement} */ (document.currentScript).src);

/** @type {Record<string, string>} What the loaded parts have delivered, by name. */
const assets = {};
Reflect.set(window, "tangentsAssets", assets);
/** @type {Map<string, Promise<void>>} */
const parts = new Map();
/** @type {Promise<Worker> | undefined} */
let starting;
/** @type {AbortController | undefined} */
let currentRun;

/**
 * Load a script of the python folder, once. One that fails is tried again when it is next wanted.
 * @param {string} name
 * @returns {Promise<void>}
 */
function loadPart(name) {
  const loading = parts.get(name) ?? new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL(name, PYTHON_FOLDER).href;
    script.onload = () => resolve();
    script.onerror = () => {
      parts.delete(name);
      script.remove();
      reject(new Error(`${name} did not load. Either you are offline, or this copy of the book was built without it`));
    };
    document.head.append(script);
  });
  parts.set(name, loading);
  return loading;
}

/**
 * @param {Worker} worker
 * @param {object} request
 * @param {(text: string) => void} [show]
 * @returns {Promise<Outcome>}
 */
function askWorker(worker, request, show) {
  return new Promise((resolve, reject) => {
    worker.onerror = (event) => reject(new Error(event.message || "this browser cannot run it"));
    worker.onmessage = ({ data }) => {
      if (data.result) resolve(data.result);
      else if (data.failure) reject(new Error(data.failure));
      else show?.(data.printed);
    };
    worker.postMessage(request);
  });
}

/** Start Python, unless that is already under way. */
function startPython() {
  if (!starting) {
    starting = newWorker();
    starting.catch(() => (starting = undefined));
  }
  return starting;
}

async function newWorker() {
  await Promise.all([loadPart("pyodide.js"), loadPart("book.js")]);
  // From file://, Chromium allows a module worker only from a data: address.
  const worker = new Worker(`data:text/javascript,${encodeURIComponent(`(${pythonWorker})()`)}`, { type: "module" });
  const files = Object.entries(assets).filter(([name]) => !name.startsWith("problems/"));
  try {
    await askWorker(worker, { assets: Object.fromEntries(files) });
  } catch (error) {
    worker.terminate();
    throw error;
  }
  return worker;
}

/**
 * Run `code` and judge it. Aborting `run` stops it, and so does starting another.
 * @param {string} problem The name of an exercise and a seed.
 * @param {string} code
 * @param {AbortController} run
 * @param {{began: () => void, printed: (text: string) => void}} on
 * @returns {Promise<Outcome>}
 */
async function runPython(problem, code, run, on) {
  currentRun?.abort("Stopped, to run another exercise.");
  currentRun = run;
  /** @type {Worker | undefined} */
  let busy;
  let timer = 0;
  const discard = () => {
    if (!busy) return;
    busy.onmessage = null;
    busy.terminate();
    busy = starting = undefined;
    startPython();
  };
  /** @type {Promise<never>} */
  const stopped = new Promise((_, reject) => run.signal.addEventListener("abort", () => (discard(), reject())));
  stopped.catch(() => {}); // It may be aborted after it has finished.
  try {
    [busy] = await Promise.race([Promise.all([startPython(), loadPart(`problems/${problem}.js`)]), stopped]);
    on.began();
    const tooLong = `Stopped after ${TIME_LIMIT_S} s. Is there a loop that never ends?`;
    timer = setTimeout(() => run.abort(tooLong), 1000 * TIME_LIMIT_S);
    const request = { frozen: assets[`problems/${problem}`], code };
    return await Promise.race([askWorker(busy, request, on.printed), stopped]);
  } catch (error) {
    if (run.signal.aborted) return { status: "stopped", message: String(run.signal.reason) };
    const cause = /** @type {Error} */ (error).message;
    const message = `Python ${busy ? "broke down" : "could not start"}: ${cause}. Run again, or use the notebook.`;
    discard();
    return { status: "error", message };
  } finally {
    clearTimeout(timer);
    busy = undefined;
  }
}

// The book's memory: the reader's work, kept in this browser only. Each key is one item of localStorage, so that two
// tabs never write over each other's exercises.

/**
 * @typedef {Record<string, unknown>} WorkRecord
 * @typedef {{version: number, changed: number, page: string, record: WorkRecord}} WorkEntry
 *   A record as it is stored, with when and on which page it last changed.
 * @typedef {Map<string, string>} WorkItems Entries as JSON, by key.
 * @typedef {Map<string, string | null>} WorkChanges Items to store; null removes one.
 * @typedef {"refused" | "full" | "newer"} WorkTrouble
 * @typedef {object} WorkShelf Where the items are.
 * @property {(report: (items: WorkItems | undefined) => void) => void} open
 *   Reports all items, and again when another page changes them. Reports undefined if they cannot be read.
 * @property {(changes: WorkChanges) => Promise<WorkTrouble | undefined>} write Makes every change, or none.
 */

/** This document's own localStorage, which may hold other sites' items too. */
const localShelf = (() => {
  const PREFIX = "tangents-and-residuals/";

  /** @returns {WorkItems | undefined} */
  function read() {
    try {
      if (!(localStorage instanceof Storage)) return undefined;
      const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
      return new Map(names.map((name) => [name.slice(PREFIX.length), localStorage.getItem(name) ?? ""]));
    } catch {
      return undefined;
    }
  }

  /** @type {WorkShelf["open"]} */
  function open(report) {
    addEventListener("storage", ({ key }) => (key === null || key.startsWith(PREFIX)) && report(read()));
    addEventListener("pageshow", ({ persisted }) => persisted && report(read()));
    report(read());
  }

  /** @type {(key: string, text: string | null) => void} */
  const put = (key, text) => (text === null ? localStorage.removeItem(PREFIX + key) : localStorage.setItem(PREFIX + key, text));

  /** @type {WorkShelf["write"]} */
  async function write(changes) {
    /** @type {[string, string | null][]} */
    const undo = [];
    try {
      if (!(localStorage instanceof Storage)) return "refused";
      for (const [key, text] of changes) {
        const before = localStorage.getItem(PREFIX + key);
        put(key, text);
        undo.unshift([key, before]);
      }
    } catch (error) {
      for (const [key, text] of undo) put(key, text);
      return error instanceof DOMException && error.name === "QuotaExceededError" ? "full" : "refused";
    }
  }

  return { read, open, write };
})();

/* exported bookMemory */
var bookMemory = (() => {
  const VERSION = 1;
  /** The item that says when everything was last erased, so that no page writes older work back. */
  const ERASED = "erased";

  const relay = typeof frameShelf === "undefined" ? undefined : frameShelf();
  const shelf = relay ?? localShelf;
  // A message to the frame dies with the page. Until it is answered, the work also waits in the page's own storage.
  const outbox = relay && localShelf;

  /** @type {WorkItems} */
  let stored = new Map();
  /** @type {WorkItems} This page's work, until the shelf has taken it. */
  const unstored = new Map();
  /** @type {WorkTrouble | undefined} */
  let trouble;
  let isRead = false;
  /** @type {{key: string, callback: (record: WorkRecord | undefined) => void, seen?: string | null}[]} */
  const watchers = [];
  /** @type {(() => void)[]} */
  const observers = [];

  /** @type {(value: unknown) => value is WorkRecord} */
  const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

  /** @type {(value: unknown) => value is WorkEntry} */
  const isEntry = (value) =>
    isObject(value) && value.version === VERSION && Number.isFinite(value.changed) &&
    typeof value.page === "string" && isObject(value.record);

  /** @type {(value: unknown) => boolean} */
  const isNewer = (value) => isObject(value) && typeof value.version === "number" && value.version > VERSION;

  /** @type {(text: string | undefined) => unknown} */
  function parse(text) {
    try {
      return JSON.parse(text ?? "null");
    } catch {
      return null;
    }
  }

  /** @type {(text: string | undefined) => WorkEntry | undefined} */
  function entryIn(text) {
    const value = parse(text);
    return isEntry(value) ? value : undefined;
  }

  /** @type {(text: string | undefined) => number} */
  const timeOf = (text) => entryIn(text)?.changed ?? 0;
  /** @type {(key: string) => WorkRecord | undefined} */
  const recordOf = (key) => entryIn(unstored.get(key) ?? stored.get(key))?.record;

  /** @type {(record: WorkRecord) => WorkEntry} */
  function stamped(record) {
    const page = Reflect.get(window, "bookPage") ?? "";
    return { version: VERSION, changed: Date.now(), page, record };
  }

  /** Call the watchers whose record is not the one they last saw. Each has a microtask, so a fault stops no other. */
  function announce() {
    if (!isRead) return;
    for (const watcher of watchers) {
      queueMicrotask(() => {
        const record = recordOf(watcher.key);
        const text = JSON.stringify(record) ?? null;
        if (text === watcher.seen) return;
        watcher.seen = text;
        watcher.callback(record);
      });
    }
    observers.forEach((observer) => queueMicrotask(observer));
  }

  /** @param {string} key */
  function release(key) {
    unstored.delete(key);
    outbox?.write(new Map([[key, null]]));
  }

  /** Store what waits, key by key: one draft that is too large does not hold up the others. */
  async function flush() {
    const troubles = await Promise.all([...unstored].map(async ([key, text]) => {
      if (isNewer(parse(stored.get(key)))) return "newer";
      const failure = await shelf.write(new Map([[key, text]]));
      if (failure) return failure;
      stored.set(key, text);
      if (unstored.get(key) === text) release(key);
    }));
    if (troubles.length) trouble = troubles.find(Boolean);
    announce();
  }

  /** @param {WorkItems | undefined} items */
  function receive(items) {
    const earlier = stored;
    stored = items ?? stored;
    trouble = items ? undefined : "refused";
    if (!isRead) for (const [key, text] of outbox?.read() ?? []) if (!unstored.has(key)) unstored.set(key, text);
    // What waits here gives way to later work, or a later erasure, in another page.
    for (const [key, text] of unstored) {
      const news = [key, ERASED].filter((name) => stored.get(name) !== earlier.get(name));
      if (news.some((name) => timeOf(stored.get(name)) >= timeOf(text))) release(key);
    }
    isRead = true;
    flush();
  }

  /**
   * Store `record` under `key`, in place of the earlier one.
   * @param {string} key
   * @param {object} record A plain JSON object.
   */
  function keep(key, record) {
    const text = JSON.stringify(record);
    if (text === JSON.stringify(recordOf(key))) return;
    const item = JSON.stringify(stamped({ ...record }));
    unstored.set(key, item);
    outbox?.write(new Map([[key, item]]));
    for (const watcher of watchers) if (watcher.key === key && "seen" in watcher) watcher.seen = text;
    if (isRead) flush();
  }

  /**
   * Call `callback` once the store has been read, and whenever anything but this page's `keep` changes `key`.
   * A record may come from a reader's file, so check the type of each field.
   * @param {string} key
   * @param {(record: WorkRecord | undefined) => void} callback
   */
  function watch(key, callback) {
    watchers.push({ key, callback });
    announce();
  }

  /**
   * Call `observer` once the store has been read, and after any change to it or to its trouble.
   * @param {() => void} observer
   */
  function observe(observer) {
    observers.push(observer);
    announce();
  }

  /** @returns {Map<string, unknown>} Every entry, with those that a newer edition wrote. */
  function everything() {
    const all = [...new Map([...stored, ...unstored])].map(([key, text]) => /** @type {const} */ ([key, parse(text)]));
    return new Map(all.filter(([key, value]) => key !== ERASED && (isEntry(value) || isNewer(value))));
  }

  /** The entries that this edition can read. */
  const entries = () => /** @type {Map<string, WorkEntry>} */ (new Map([...everything()].filter(([, value]) => isEntry(value))));

  /**
   * Store all of these entries, or none and say why. Null removes one.
   * @param {Map<string, unknown>} replacements
   */
  async function replace(replacements) {
    const changes = new Map([...replacements].map(([key, entry]) => [key, entry === null ? null : JSON.stringify(entry)]));
    const failure = await shelf.write(changes);
    if (failure) return failure;
    for (const [key, text] of changes) {
      release(key);
      if (text === null) stored.delete(key);
      else stored.set(key, text);
    }
    announce();
  }

  /** Remove all of the book's work from this browser. */
  function erase() {
    const keys = [...stored.keys(), ...unstored.keys()].filter((key) => key !== ERASED);
    return replace(new Map([...keys.map((key) => /** @type {[string, unknown]} */ ([key, null])), [ERASED, stamped({})]]));
  }

  shelf.open(receive);
  return { keep, watch, observe, entries, everything, replace, erase, isObject, isEntry, isNewer, trouble: () => trouble };
})();

// The reader's work as a file: saving it, reading it, and merging it with what the browser has.

/* exported workFile */
const workFile = (() => {
  const FORMAT = "tangents-and-residuals-work";
  const VERSION = 1;
  const NAME = `${FORMAT}.json`;
  const LIMIT_MB = 20;
  /** Under these keys are the versions that lost a conflict. Their record is {key, record}. */
  const SET_ASIDE = "set-aside/";
  /** The fields of a record that the reader did not write. */
  const DERIVED = ["status", "message", "stale", "done", "checked", "section"];

  function save() {
    const work = { format: FORMAT, version: VERSION, entries: Object.fromEntries(bookMemory.everything()) };
    // In ASCII, the file survives an editor that saves it in another encoding.
    const text = JSON.stringify(work, null, 1)
      .replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
    const href = URL.createObjectURL(new Blob([text, "\n"], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: NAME }).click();
  }

  /** @type {(file: File) => Promise<string>} Unlike File.text, a FileReader heeds a UTF-16 byte order mark. */
  const textOf = (file) => new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error(`${file.name} could not be read. Copy it to this device and choose it again.`));
    reader.readAsText(file);
  });

  /**
   * The entries in a saved file. Throws an error that is worded for the reader.
   * @param {File} file
   */
  async function read(file) {
    const advice = `Choose the file that “Save to a file” made, ${NAME}.`;
    const wrong = new Error(`${file.name} is not work saved from this book. ${advice}`);
    const damaged = new Error(`${file.name} is damaged. Save it again from the browser that has your work.`);
    if (file.size > LIMIT_MB * 1e6) throw new Error(`${file.name} is larger than the limit of ${LIMIT_MB} MB. ${advice}`);
    const text = await textOf(file);
    let work;
    try {
      work = JSON.parse(text);
    } catch {
      throw text.includes(FORMAT) ? damaged : wrong;
    }
    if (work?.format !== FORMAT) throw wrong;
    if (typeof work.version === "number" && work.version > VERSION) {
      throw new Error(`${file.name} was saved by a newer edition of the book. Load it in that edition.`);
    }
    if (work.version !== VERSION || !bookMemory.isObject(work.entries) || text.includes("\ufffd")) throw damaged;
    const entries = new Map(Object.entries(work.entries));
    if (![...entries.values()].every((entry) => bookMemory.isEntry(entry) || bookMemory.isNewer(entry))) throw damaged;
    return entries;
  }

  /** @type {(value: unknown) => string} JSON that does not depend on the order of fields. */
  const canonical = (value) => JSON.stringify(value, (_, part) =>
    bookMemory.isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part);

  /** @type {(record: unknown) => string} */
  const ownPart = (record) =>
    canonical(Object.fromEntries(Object.entries(record ?? {}).filter(([field]) => !DERIVED.includes(field))));

  /** @type {(key: string, entry: WorkEntry) => [string, WorkEntry]} */
  function setAside(key, entry) {
    const name = crypto.getRandomValues(new Uint32Array(2)).join("-");
    return [SET_ASIDE + name, { ...entry, record: { key, record: entry.record } }];
  }

  /**
   * What to store so that the browser also has `incoming`. Of two versions the later is used, and the earlier is set
   * aside. What was done in either stays done.
   * @param {Map<string, unknown>} incoming
   */
  function merge(incoming) {
    const present = bookMemory.everything();
    /** @type {Map<string, unknown>} */
    const changes = new Map();
    const counts = { added: 0, updated: 0, unchanged: 0, setAside: 0, skipped: 0 };
    const asides = [...present, ...incoming].flatMap(([key, entry]) =>
      key.startsWith(SET_ASIDE) && bookMemory.isEntry(entry) ? [entry.record] : []);

    for (const [key, theirs] of incoming) {
      const ours = present.get(key);
      if (!ours) {
        changes.set(key, theirs);
        counts.added++;
      } else if (!bookMemory.isEntry(ours) || !bookMemory.isEntry(theirs)) {
        counts[canonical(ours) === canonical(theirs) ? "unchanged" : "skipped"]++;
      } else {
        const [earlier, later] = theirs.changed > ours.changed ? [ours, theirs] : [theirs, ours];
        const kept = [later.record, ...asides.filter((aside) => aside.key === key).map((aside) => aside.record)];
        if (!kept.map(ownPart).includes(ownPart(earlier.record))) {
          changes.set(...setAside(key, earlier));
          counts.setAside++;
        }
        const record = earlier.record.done === true ? { ...later.record, done: true } : later.record;
        changes.set(key, { ...later, record });
        counts[canonical(record) === canonical(ours.record) ? "unchanged" : "updated"]++;
      }
    }
    return { changes, counts };
  }

  return { NAME, SET_ASIDE, save, read, merge, setAside };
})();

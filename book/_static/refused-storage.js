// Where the browser refuses storage, the theme's scripts throw, and a phone's contents no longer open. They get a
// stand-in that keeps nothing. It is no Storage, which is how memory.js knows to warn the reader.
for (const name of /** @type {const} */ (["localStorage", "sessionStorage"])) {
  try {
    window[name].getItem("");
  } catch {
    Reflect.defineProperty(window, name, { value: { getItem: () => null, setItem() {}, removeItem() {} } });
  }
}

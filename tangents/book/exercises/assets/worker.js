/* exported pythonWorker */

/** The whole program of the worker. It is started from its own text, so it can use nothing outside itself. */
function pythonWorker() {
  /** @type {(frozen: string, code: string, show: (text: string) => void) => string} */
  let run;

  /** @param {string} text Gzipped bytes in base64. */
  async function unpack(text) {
    const packed = await (await fetch(`data:application/gzip;base64,${text}`)).blob();
    return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  }

  /** @param {Record<string, string>} assets */
  async function start(assets) {
    const unpacked = Object.entries(assets).map(async ([name, text]) => [name, await unpack(text)]);
    /** @type {Record<string, ArrayBuffer>} */
    const files = Object.fromEntries(await Promise.all(unpacked));
    /** @param {string} name */
    const module = (name) => import(URL.createObjectURL(new Blob([files[name]], { type: "text/javascript" })));
    // Pyodide asks for its parts by name. They are answered from memory, and nothing reaches the network.
    self.fetch = async (address) => {
      const name = String(address).replace(/.*\//, "");
      if (!files[name]) throw new TypeError(`${name} is not part of the book`);
      return new Response(files[name], { headers: { "Content-Type": "application/wasm" } });
    };
    const [loader, compiled] = await Promise.all([module("pyodide.mjs"), module("pyodide.asm.mjs")]);
    const python = await loader.loadPyodide({
      indexURL: "file:///in-memory/",
      createPyodideModule: compiled.default,
      lockFileContents: new TextDecoder().decode(files["pyodide-lock.json"]),
      stdin: () => null,
    });
    const extractDir = python.runPython("__import__('site').getsitepackages()[0]");
    for (const name of ["numpy.zip", "book.zip"]) python.unpackArchive(files[name], "zip", { extractDir });
    run = python.pyimport("tangents.book.exercises.in_page").run;
  }

  self.onmessage = async ({ data }) => {
    try {
      if (data.assets) await start(data.assets);
      const result = data.assets ? {} : JSON.parse(run(data.frozen, data.code, (printed) => postMessage({ printed })));
      postMessage({ result });
    } catch (error) {
      postMessage({ failure: String(error).slice(0, 300) });
    }
  };
}

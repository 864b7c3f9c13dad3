// Run by runtime.py, in a folder that holds these files, node_modules and the NumPy wheel.
import { build } from "esbuild";
import { loadPyodide } from "pyodide";

await build({ entryPoints: ["editor.mjs"], bundle: true, minify: true, globalName: "tangentsEditor", outfile: "site/editor.js" });

const python = await loadPyodide();
python.mountNodeFS("/packing", ".");
python.runPython("import os, runpy; os.chdir('/packing'); runpy.run_path('precompile.py', run_name='__main__')");

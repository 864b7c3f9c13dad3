// Saves a page's notebook with its links turned to this site. From a disk, a plain link would only show its JSON.
(() => {
  /** @typedef {{placeholder: string, hosted: string, onDisk: string}} Offer Made by tangents/book/downloads.py. */

  const site = new URL("..", /** @type {HTMLScriptElement} */ (document.currentScript).src);
  site.username = site.password = "";

  /** @param {string} address @returns {Promise<Offer>} */
  function load(address) {
    const script = Object.assign(document.createElement("script"), { src: address });
    document.head.append(script);
    return new Promise((resolve, reject) => {
      script.onload = () => resolve(Reflect.get(script, "offer"));
      script.onerror = reject;
    }).finally(() => script.remove());
  }

  /** @param {string} packed */
  function unpack(packed) {
    const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  }

  /** @param {string} address Of the notebook under _sources. */
  async function save(address) {
    const offer = await load(address.replace(/\.ipynb$/, ".js"));
    const text = await unpack(site.protocol === "file:" ? offer.onDisk : offer.hosted);
    // What is left stands unescaped in JSON, in Markdown and in a Python string.
    const safe = site.href.replace(/[()$`\\"*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
    const file = new Blob([text.replaceAll(offer.placeholder, safe)], { type: "application/x-ipynb+json" });
    const name = decodeURIComponent(address.slice(address.lastIndexOf("/") + 1));
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }

  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href*='_sources/'][href$='.ipynb']");
    if (!(link instanceof HTMLAnchorElement) || !link.href.startsWith(site.href)) return;
    event.preventDefault();
    // Should that fail, the plain file is better than nothing.
    save(link.href).catch(() => location.assign(link.href));
  });
})();

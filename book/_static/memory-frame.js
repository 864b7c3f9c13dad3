// The frame's side of memory-relay.js. It answers only from file://, which no website can put in a frame.
if (location.protocol === "file:" && parent !== window && parent === top) {
  addEventListener("message", async ({ source, data }) => {
    if (source === parent) parent.postMessage({ trouble: await localShelf.write(data) }, "*");
  });
  localShelf.open((items) => parent.postMessage({ items }, "*"));
}

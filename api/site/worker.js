// Runs the script under Pyodide, away from the page's thread, and then replies to requests.
const HOME = "/home/pyodide/site";
const DOWNLOAD_SHARE = 0.7; // of the progress bar
const plainFetch = self.fetch;
let reply;

self.onmessage = ({ data }) => {
  if (data.start) return start(data.start).catch((error) => fail(lastLine(error)));
  try {
    postMessage({ reply: reply(data.index, data.request) });
  } catch (error) {
    const text = `Python has stopped, so reload the page. ${lastLine(error)}`;
    postMessage({ reply: JSON.stringify({ error: text }) });
  }
};

const fail = (failure) => postMessage({ failure });
const lastLine = (error) => String(error.message ?? error).trim().split("\n").at(-1);

async function start({ script, runtime, size }) {
  if (!self.WebAssembly) throw new Error("It needs WebAssembly, which this browser has turned off.");
  watchDownloads(size);
  const indexURL = new URL(runtime, location.href).href;
  const [{ loadPyodide }, { default: createPyodideModule }, bundle] = await Promise.all([
    importFrom(`${indexURL}pyodide.mjs`),
    importFrom(`${indexURL}pyodide.asm.mjs`),
    fetch("python.zip", { cache: "no-cache" }).then((response) => response.arrayBuffer()),
  ]);
  const pyodide = await loadPyodide({ indexURL, createPyodideModule, packages: ["numpy"] });

  postMessage({ stage: "Starting chalkgrad…", progress: 0.8 });
  pyodide.unpackArchive(bundle, "zip", { extractDir: HOME });
  pyodide.pyimport("sys").path.append(HOME);
  const running = pyodide.pyimport("chalkgrad.site.running");
  postMessage({ stage: `Running ${script}…`, progress: 0.9 });
  reply = running.start_in_browser(`${HOME}/script/${script}`, `${HOME}/prepared.json`);
  postMessage({ ready: true });
}

// Pyodide tells of no progress, and waits for ever if a download fails, so we watch its fetches.
function watchDownloads(size) {
  let received = 0;
  self.fetch = async (address, options) => {
    try {
      const response = await plainFetch(address, options);
      if (!response.ok) throw new Error(`The server answered ${response.status}.`);
      const chunks = [];
      const reader = response.body.getReader();
      for (let part = await reader.read(); !part.done; part = await reader.read()) {
        chunks.push(part.value);
        received += part.value.length;
        const progress = DOWNLOAD_SHARE * Math.min(1, received / size);
        postMessage({ stage: `Loading Python, about ${Math.round(size / 1e6)} MB…`, progress });
      }
      // Some hosts don't know the types of .wasm and .mjs files, on which browsers insist.
      const type = String(address).endsWith(".wasm") ? "application/wasm" : "text/javascript";
      return new Response(new Blob(chunks), { headers: { "Content-Type": type } });
    } catch (error) {
      fail(`Could not download ${address}. Check your connection.\n\n${error.message}`);
      return new Promise(() => {}); // The page now ends this worker.
    }
  };
}

async function importFrom(address) {
  const response = await fetch(address);
  return import(URL.createObjectURL(await response.blob()));
}

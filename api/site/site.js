// A site's end of the pages. The address has the page after ?page=, and its settings after the #.
import { openPage } from "./shell.js";

const [nav, host, loading, bar, status, retry] = "nav #page #loading progress #status #retry"
  .split(" ")
  .map((selector) => document.querySelector(selector));
const siteTitle = document.title;
const site = JSON.parse(await download("site.json"));
let python = null; // a promise of a function that sends a request to a live page
let page = null;
let turn = 0; // counts openings, so that a slow one can't replace a later one

async function download(name) {
  const response = await fetch(name, { cache: "no-cache" }).catch(() => null);
  if (!response?.ok) throw new Error(`Could not download ${name}.`);
  return response.text();
}

function startPython() {
  const worker = new Worker("worker.js", { type: "module" });
  const waiting = []; // The worker replies in the order of the requests.
  const ask = (index, request) =>
    new Promise((resolve) => {
      waiting.push(resolve);
      worker.postMessage({ index, request });
    });
  worker.postMessage({ start: site.python });
  return new Promise((resolve, reject) => {
    worker.onerror = (event) => reject(new Error(event.message ?? "Could not start worker.js."));
    worker.onmessage = ({ data }) => {
      if (data.reply) waiting.shift()(data.reply);
      else if (data.ready) resolve(ask);
      else if (data.failure) {
        worker.terminate();
        reject(new Error(data.failure));
      } else {
        if (status.textContent !== data.stage) status.textContent = data.stage;
        bar.value = data.progress;
      }
    };
  });
}

// A ready-made page asks only for its opening, so it needs no Python.
async function requester({ file, live }) {
  if (file) {
    const reply = await download(file);
    return async () => reply;
  }
  python ??= startPython();
  const ask = await python;
  return (request) => ask(live, request);
}

async function open() {
  const mine = ++turn;
  const asked = Number(new URLSearchParams(location.search).get("page")) - 1;
  const index = site.pages[asked] ? asked : 0;
  const entry = site.pages[index];
  nav.querySelector("[aria-current]")?.removeAttribute("aria-current");
  nav.children[index].setAttribute("aria-current", "page");
  nav.children[index].scrollIntoView({ block: "nearest", inline: "nearest" });
  document.title = `${entry.title} · ${siteTitle}`;
  page?.close();
  page = null;
  host.replaceChildren();
  host.dataset.state = "loading";
  loading.hidden = bar.hidden = false;
  retry.hidden = true;
  try {
    const [{ mount }, style, request] = await Promise.all([
      import(`./views/${entry.view}.js`),
      download(`views/${entry.view}.css`),
      requester(entry),
    ]);
    if (mine !== turn) return;
    loading.hidden = true;
    status.textContent = "Loading…";
    page = openPage(host, { mount, style, request, inAddress: true });
  } catch (error) {
    if (mine !== turn) return;
    status.textContent = `This page could not be loaded. ${error.message}`;
    host.dataset.state = "failed";
    bar.hidden = true;
    retry.hidden = false;
  }
}

// Following a link would start Python again, so the page is changed in place.
function follow(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  nav.querySelector("[aria-current]").hash = location.hash; // to come back to the same settings
  history.pushState(null, "", event.currentTarget.href);
  if (event.detail) event.currentTarget.blur(); // After a click, keys are for the page.
  open();
}

site.pages.forEach(({ title }, index) => {
  const link = { href: `?page=${index + 1}`, textContent: `${index + 1}. ${title}`, title };
  nav.append(Object.assign(document.createElement("a"), link, { onclick: follow }));
});
nav.hidden = site.pages.length < 2;
retry.onclick = () => location.reload();
addEventListener("popstate", open); // also when the part after the # is edited
open();

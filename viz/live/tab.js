// The tab's end of the local server: requests go by POST, and news comes as server-sent events.
import { openPage } from "./shell.js";

const LOST = "Python has stopped, so this page no longer answers. Call .show() again for a new one.";
const news = new EventSource("news");
let shown = null; // the latest news of a page: {number, title, view, style, keepsake}
let page = null;
let turn = Promise.resolve(); // News is handled in order, though a view takes time to load.

async function open() {
  const { number, title, view, style, keepsake } = shown;
  const { mount } = await import(`./views/${view}.js`);
  async function request(body) {
    if (keepsake) return JSON.stringify({ answer: keepsake });
    const response = await fetch(`pages/${number}`, { method: "POST", body }).catch(() => {
      throw new Error(LOST);
    });
    if (!response.ok) throw new Error(await response.text());
    return response.text();
  }
  page?.close();
  document.title = title;
  page = openPage(document.getElementById("page"), { mount, style, request, inAddress: true });
  if (keepsake) news.close(); // Python waits for this before it ends.
}

function inTurn(action) {
  turn = turn.then(action).catch(reportError);
}

news.addEventListener("page", ({ data }) =>
  inTurn(() => {
    const before = shown;
    shown = JSON.parse(data);
    if (before?.number === shown.number) return page?.notify("");
    if (before) history.replaceState(null, "", location.pathname); // The settings were another page's.
    return open();
  }),
);
news.addEventListener("push", ({ data }) => inTurn(() => page?.push(JSON.parse(data))));
news.onerror = () => inTurn(() => shown?.keepsake || page?.notify(LOST));
// A browser may keep a page that was left, for its Back button. Python must not count it as open.
addEventListener("pagehide", () => news.close());
addEventListener("pageshow", ({ persisted }) => persisted && !shown?.keepsake && location.reload());
addEventListener("hashchange", () => inTurn(open));

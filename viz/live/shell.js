// The shell puts a view on the screen, in the same way in a tab, in a notebook and on a site.
//
//   host        the element to fill
//   mount       what the view's module exports
//   style       the text of the style sheets, from `view_style` in assets.py
//   request     takes a request's JSON text, and promises the reply's; see messages.py
//   inAddress   whether settings are kept in the address, after the #
//
// It gives {ready, push(message), notify(text), close()}. The host's `data-state` is "loading",
// and then "ready" or "failed".
export function openPage(host, { mount, style, request, inAddress = false }) {
  // A shadow root can't be taken off again, so each opening has an element of its own.
  const holder = Object.assign(document.createElement("div"), { className: "chalkgrad-page" });
  const root = shadow(holder, style);
  // The notice has its own root, so that a view can't clear it away.
  const noticeHolder = Object.assign(document.createElement("div"), { className: "chalkgrad-notice" });
  const notice = shadow(noticeHolder, NOTICE_STYLE).appendChild(document.createElement("p"));
  notice.setAttribute("role", "alert");
  host.replaceChildren(noticeHolder, holder);
  host.dataset.state = "loading";

  const listeners = [];
  let early = []; // messages that came before the view was there to hear them
  let cleanUp, addressTimer;
  let isClosed = false;
  let standing = ""; // what `notify` said, which outlasts the error of one event

  const say = (text) => {
    notice.textContent = standing || text;
  };
  function notify(text) {
    standing = text;
    say("");
  }

  async function ask(message) {
    if (isClosed) return new Promise(() => {}); // This ends the loop of a view that animates.
    const { answer, error } = JSON.parse(await request(JSON.stringify(message)));
    if (error !== undefined) throw new Error(error);
    return answer;
  }

  const link = {
    async send(event) {
      try {
        const answer = await ask({ event });
        say("");
        return answer;
      } catch (error) {
        say(error.message);
        throw error;
      }
    },
    listen: (callback) => void listeners.push(callback),
    remember(settings) {
      // Browsers refuse to change the address as fast as a slider moves.
      clearTimeout(addressTimer);
      if (!inAddress || isClosed) return;
      const address = new URL(`#${new URLSearchParams(settings)}`, location.href);
      addressTimer = setTimeout(() => history.replaceState(null, "", address), 150);
    },
  };

  function push(message) {
    if (early) early.push(message);
    else for (const listener of listeners) listener(message);
  }

  async function start() {
    const settings = new URLSearchParams(inAddress ? location.hash.slice(1) : "");
    try {
      const opening = await ask({ open: Object.fromEntries(settings) });
      if (isClosed) return;
      cleanUp = await mount(root, opening, link);
      const missed = early;
      early = null;
      missed.forEach(push);
      host.dataset.state = "ready";
    } catch (error) {
      if (isClosed) return;
      say(error.message);
      host.dataset.state = "failed";
    }
  }

  function close() {
    isClosed = true;
    clearTimeout(addressTimer);
    cleanUp?.();
  }

  return { ready: start(), push, notify, close };
}

function shadow(element, style) {
  const root = element.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(style);
  root.adoptedStyleSheets = [sheet];
  return root;
}

// It lies over the page, so that nothing shifts when it appears.
const NOTICE_STYLE = `
:host { display: block; position: sticky; top: 0; height: 0; z-index: 10; }
p {
  box-sizing: border-box; width: fit-content; max-width: 100%; margin: 0 auto; padding: 8px 16px;
  font: 16px/1.4 system-ui, sans-serif; color: #161b26; background: #fdf0c8; pointer-events: none;
  border: 1px solid #b07a0a; border-radius: 0 0 6px 6px; white-space: pre-wrap; overflow-wrap: anywhere;
}
p:empty { padding: 0; border: 0; }`;

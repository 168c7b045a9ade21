// The notebook's end of the widget. Every output that shows a page hears all of its messages.
const WAITING = "Waiting for Python. If no cell is running, run this one again.";
const PATIENCE_MS = 3000;

async function load(source) {
  const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  try {
    return await import(address);
  } finally {
    URL.revokeObjectURL(address);
  }
}

async function render({ model, el }) {
  const [{ openPage }, { mount }] = await Promise.all([load(model.get("shell")), load(model.get("view"))]);
  const waiting = new Map(); // from a request's id to what takes its reply

  function request(text) {
    const id = String(Math.random());
    const timer = setTimeout(() => page.notify(WAITING), PATIENCE_MS);
    return new Promise((resolve) => {
      waiting.set(id, (reply) => {
        clearTimeout(timer);
        waiting.delete(id);
        page.notify("");
        resolve(reply);
      });
      model.send({ id, request: text });
    });
  }
  function hear({ id, reply, push }) {
    if (push) page.push(JSON.parse(push));
    else waiting.get(id)?.(reply);
  }

  el.style.minHeight = "3em";
  model.on("msg:custom", hear);
  const page = openPage(el, { mount, style: model.get("sheet"), request });
  // Otherwise the notebook would take an arrow key or a letter as a command of its own.
  el.querySelector(".chalkgrad-page").dataset.lmSuppressShortcuts = "true";
  el.addEventListener("keydown", (event) => event.stopPropagation());
  return () => {
    model.off("msg:custom", hear);
    page.close();
  };
}

export default { render };

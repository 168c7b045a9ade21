// The view of `explore`: it places what Python has worked out, and sends back what the user moves.

const SVG = "http://www.w3.org/2000/svg";
const MINUS = "$" + "{-}$";
// The marks that are not letters, in thousandths of an em like the glyphs. See lettering.py.
const SHAPES = {
  "\0rule": "M0 0h1000v-1000h-1000z",
  "\0radical": "M0-430l230-130l250 430l460-870h60l-540 1000l-310-470l-120 70z",
  "\0field": "M40 0h920q40 0 40-140v-720q0-140-40-140h-920q-40 0-40 140v720q0 140 40 140z",
};
const AXIS = 0.25; // the height of a fraction bar, in ems
const LARGEST_SCALE = 1.75;
const SMALLEST_SCALE = 0.46; // A graph that would be much smaller than this scrolls.
const STEP_KEYS = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1, Home: -Infinity, End: Infinity };

function fill(element, attributes = {}, children = []) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = ([tag, attributes, children = []]) =>
  fill(document.createElementNS(SVG, tag), attributes, children.map(svg));
const numberBox = (label, attributes) =>
  html("input", { type: "number", step: "any", "aria-label": label, ...attributes });

// A number that overflowed its box would lose its exponent from sight.
function shortened(x) {
  const spellings = [String(x), String(Number(x.toPrecision(4))), x.toExponential(2)];
  return spellings.find((text) => text.length <= 8) ?? x.toExponential(0);
}

// Most of a frame is the same as the last, and drawing is what takes the time.
const drawn = new WeakMap();
function update(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
}
function redraw(element, data, children) {
  const key = JSON.stringify(data ?? null);
  if (drawn.get(element) !== key) element.replaceChildren(...children());
  drawn.set(element, key);
}

export function mount(root, opening, link) {
  const glyphs = { ...opening.glyphs, ...SHAPES };
  let frame = opening.frame;
  for (const [name, colour] of Object.entries(opening.colours)) {
    root.host.style.setProperty(`--${name}`, colour);
  }
  root.host.style.colorScheme = opening.isDark ? "dark" : "light";

  // One event is on its way at a time. Moves that come meanwhile merge, so a drag never lags.
  const waiting = [];
  let isBusy = false;
  async function send(event) {
    const last = waiting.at(-1);
    if (last?.values && event.values) Object.assign(last.values, event.values);
    else waiting.push(event);
    if (isBusy) return;
    isBusy = true;
    while (waiting.length) {
      const { by, ...next } = waiting.shift();
      if (by !== undefined) next.step = stepAfter(by);
      await link.send(next).then(show, () => {}); // The shell shows an error.
    }
    isBusy = false;
  }
  function stepAfter(by) {
    const step = Math.max((frame.step ?? -1) + by, -1);
    return step < (frame.steps ?? 0) - 1 ? step : null;
  }

  const button = (name, text, event, label = text) => {
    const element = html("button", { type: "button", class: name, "aria-label": label, title: label }, text);
    element.onclick = () => send({ ...event });
    return element;
  };
  const phase = html("strong", { class: "phase" });
  const place = html("span", { class: "place" });
  const earlier = [button("first", "«", { by: -Infinity }, "Inputs only"), button("back", "‹", { by: -1 }, "Previous step")];
  const later = [button("next", "›", { by: 1 }, "Next step"), button("last", "»", { by: Infinity }, "Last step")];
  const legend = html("span", { class: "legend" });
  const progress = html("div", { class: "progress", "aria-hidden": true });
  const stage = html("div", { class: "stage" });
  const graph = svg(["svg", { class: "graph", "aria-hidden": true, "stroke-linecap": "round", "stroke-linejoin": "round" }]);
  const listing = html("table", { class: "listing" });
  stage.append(graph, listing);
  const caption = html("div", { class: "caption", role: "img" });
  const notice = html("p", { class: "notice", role: "status" });
  const result = html("output", { class: "result", "aria-live": "off" });
  const rate = numberBox("Learning rate", { class: "lr", min: 0 });
  rate.onchange = () => (rate.valueAsNumber > 0 ? send({ lr: rate.valueAsNumber }) : show(frame));

  const inputs = opening.sliders.map(({ name, low, high, notch }) => {
    const slider = html("input", { type: "range", min: low, max: high, step: notch, "aria-label": name });
    const box = numberBox(`Value of ${name}`);
    const hold = html("input", { type: "checkbox", "aria-label": `Hold ${name} during descent` });
    const gradient = html("output", { class: "gradient", "aria-live": "off", "aria-label": `Gradient for ${name}` });
    const move = (source) => send({ values: { [name]: source.valueAsNumber } });
    slider.oninput = () => move(slider);
    box.oninput = () => box.classList.add("typing");
    box.onchange = () => {
      box.classList.remove("typing");
      if (Number.isFinite(box.valueAsNumber)) move(box);
      else show(frame);
    };
    box.onblur = () => box.classList.remove("typing");
    hold.onchange = () => send({ hold: inputs.filter((x) => x.hold.checked).map((x) => x.name) });
    const row = html(
      "div", { class: "input", "data-name": name },
      html("var", { title: name }, name), slider, box, gradient, html("label", {}, hold, "hold"),
    );
    return { name, slider, box, hold, gradient, row };
  });

  const page = html(
    "div", { class: "explore", tabindex: -1 },
    html("header", {}, phase, place, html("h1", {}, opening.title), legend, html("nav", { "aria-label": "Steps" }, ...earlier, ...later)),
    progress, stage, caption,
    html(
      "section", { class: "controls", "aria-label": "Inputs" },
      html("div", { class: "inputs" }, ...inputs.map((input) => input.row)),
      html(
        "div", { class: "descent" },
        button("descend", "Gradient step", { do: "descend" }),
        html("label", {}, "learning rate", rate),
        button("reset", "Reset", { do: "reset" }), result, notice,
      ),
    ),
  );
  page.onkeydown = (event) => {
    // A slider and a number box need the arrows, but a presenter's clicker must always work.
    const isTaken = event.target.matches("[type=range], [type=number]") && !event.key.startsWith("Page");
    if (!(event.key in STEP_KEYS) || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    send({ by: STEP_KEYS[event.key] });
  };
  page.style.setProperty("--name-width", `${Math.max(...inputs.map((x) => x.name.length)) + 1}ch`);
  page.classList.toggle("in-pairs", inputs.length === 4);
  page.classList.toggle("crowded", inputs.length > 4);
  root.append(page);

  // A path for each mark. Those that are there already are reused, as most marks stay the same.
  function paint(parent, marks) {
    while (parent.children.length > marks.length) parent.lastChild.remove();
    for (const [i, [key, x, y, across, up]] of marks.entries()) {
      const path = parent.children[i] ?? parent.appendChild(svg(["path"]));
      const transform = `translate(${x} ${y}) scale(${across / 1000} ${up / 1000})`;
      if (drawn.get(path) !== key) fill(path, { d: glyphs[key], class: key === "\0field" ? "field" : "" });
      update(path, { transform });
      drawn.set(path, key);
    }
  }

  let listingTimer;
  function showListing() {
    const row = (tag, cells) => html("tr", {}, ...cells.map((text) => html(tag, {}, text)));
    redraw(listing, frame.listing, () =>
      frame.listing ? [row("th", ["node", "value", "gradient"]), ...frame.listing.map((x) => row("td", x))] : [],
    );
  }

  function showGraph() {
    const pictures = opening.graphs[frame.graph];
    graph.toggleAttribute("hidden", !pictures);
    listing.classList.toggle("unseen", Boolean(pictures));
    clearTimeout(listingTimer);
    legend.style.visibility = pictures ? "" : "hidden";
    if (!pictures) return showListing();
    listingTimer = setTimeout(showListing, 200); // Only a screen reader has it, once a drag ends.
    const scaleOf = ({ box }) => Math.min(stage.offsetWidth / box[2], stage.offsetHeight / box[3]);
    const scrolled = ({ box }) => Math.min(stage.offsetWidth / box[2], SMALLEST_SCALE);
    const merit = (picture) => Math.max(scaleOf(picture), scrolled(picture));
    const picture = merit(pictures[1]) > 1.15 * merit(pictures[0]) ? pictures[1] : pictures[0];
    const nearlyFits = scaleOf(picture) > 0.85 * SMALLEST_SCALE;
    const scale = nearlyFits ? Math.min(scaleOf(picture), LARGEST_SCALE) : SMALLEST_SCALE;
    redraw(legend, picture.legend, () => picture.legend.map((text) => html("span", {}, text)));
    const [left, top, width, height] = picture.box;
    update(graph, { viewBox: picture.box.join(" "), width: Math.floor(width * scale), height: Math.floor(height * scale) });
    redraw(graph, [frame.graph, picture.box, frame.step], () => {
      const [x, y] = picture.centres[frame.step + 1]; // If the graph scrolls, go to what is lit.
      stage.scrollTo((x - left) * scale - stage.clientWidth / 2, (y - top) * scale - stage.clientHeight / 2);
      return picture.steps[frame.step + 1].map((part) => svg(picture.parts[part]));
    });
    for (const slot of graph.querySelectorAll("[data-slot]")) {
      const text = frame.numbers[slot.dataset.slot];
      if (text === slot.dataset.text) continue;
      const { size, marks } = frame.lettering[text];
      const indent = marks[0][0] === MINUS ? 0 : Number(slot.dataset.indent);
      const shrink = Math.min(1, (slot.dataset.room - indent) / size[0]);
      slot.dataset.text = text;
      paint(slot, marks.map(([key, ...place]) => {
        const [x, ...rest] = place.map((length) => length * shrink);
        return [key, indent + x, ...rest];
      }));
    }
  }

  function showCaption() {
    caption.setAttribute("aria-label", frame.said?.join(". ") || "No step has been taken");
    if (!frame.caption) {
      const lines = frame.said ?? [frame.notice];
      return redraw(caption, lines, () => lines.map((line) => html("p", {}, line)));
    }
    const row = (...names) =>
      html("div", {}, ...names.filter((name) => name in frame.caption).map((name) => svg(["svg", { class: name }])));
    redraw(caption, { parts: Object.keys(frame.caption) }, () => [row("equation", "now"), row("reason")]);
    for (const [name, { size, marks }] of Object.entries(frame.caption)) {
      const [part, half] = [caption.querySelector(`.${name}`), Math.max(size[1] - AXIS, size[2] + AXIS)];
      update(part, { viewBox: `0 ${-AXIS - half} ${size[0]} ${2 * half}`, width: `${size[0]}em`, height: `${2 * half}em` });
      paint(part, marks);
    }
  }

  function showPlace() {
    const { step = -1, steps = 0, forward } = frame;
    const phaseAt = (index) => (index < 0 ? "inputs" : index < forward ? "forward" : "backward");
    page.dataset.phase = phaseAt(step);
    phase.textContent = { inputs: "Inputs", forward: "Forward pass", backward: "Backward pass" }[phaseAt(step)];
    place.textContent = !steps ? "no steps" : step < 0 ? `${steps} steps` : `step ${step + 1} of ${steps}`;
    for (const each of earlier) each.setAttribute("aria-disabled", step < 0);
    for (const each of later) each.setAttribute("aria-disabled", step >= steps - 1);
    redraw(progress, [step, steps, forward], () =>
      Array.from({ length: steps }, (_, i) => html("i", { class: `${phaseAt(i)} ${i <= step ? "done" : ""}` })),
    );
  }

  function show(next) {
    frame = next;
    showGraph(); // It measures the stage, which is quickest before anything has changed.
    showPlace();
    showCaption();
    for (const { name, slider, box, hold, gradient } of inputs) {
      // A later move is on its way, and the slider must not jump back under the finger.
      if (!waiting.some((event) => event.values)) slider.value = frame.values[name];
      if (!box.matches(".typing")) box.value = shortened(frame.values[name]);
      if (!waiting.some((event) => event.hold)) hold.checked = frame.hold.includes(name);
      gradient.textContent = `∇ ${frame.gradients?.[name] ?? "?"}`;
    }
    if (root.activeElement !== rate || !(rate.valueAsNumber > 0)) rate.value = frame.lr;
    result.textContent = frame.result ?? "";
    redraw(notice, frame.notice, () => [frame.notice]);
    notice.classList.toggle("warning", frame.isWarning);
    if (frame !== opening.frame) link.remember(frame.settings);
  }

  show(frame);
  link.listen(show);
  // In a notebook, the keys stay with the cell until the page is clicked.
  if (getComputedStyle(page).getPropertyValue("--page-height")) page.focus({ preventScroll: true });
  const observer = new ResizeObserver(() => showGraph());
  observer.observe(stage);
  return () => {
    observer.disconnect();
    clearTimeout(listingTimer);
  };
}

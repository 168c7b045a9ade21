// The playground's view. Python computes every number, image and line; see playground/marks.py.
const SIDE = 1000;
const FRAME_MS = 30;
const MOST_STEPS = 1024;
// A shape for each class, about 2 wide, so that classes differ without colour.
const SHAPES = [
  "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0z",
  "M-.88-.88H.88V.88H-.88z",
  "M0-1.25 1.2.9H-1.2z",
  "M0-1.25 1.25 0 0 1.25-1.25 0z",
  "M0 1.25 1.2-.9H-1.2z",
  "M0-1.5.4-.5 1.4-.45.6.25.9 1.25 0 .7-.9 1.25-.6.25-1.4-.45-.4-.5z",
  "M-.4-1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4z",
  "M0-.55.6-1.15 1.15-.6.55 0 1.15.6.6 1.15 0 .55-.6 1.15-1.15.6-.55 0-1.15-.6-.6-1.15z",
  "M-1.25 0 .9-1.2V1.2z",
  "M1.25 0-.9-1.2V1.2z",
];
const PLOT = (inside) => `
  <div class="plot"><div class="y" aria-hidden="true"></div><div class="area" role="img">${inside}</div>
  <div class="x" aria-hidden="true"></div></div>`;
const LINES = (inside) => `<svg viewBox="0 0 ${SIDE} ${SIDE}" preserveAspectRatio="none">${inside}</svg>`;
const TEMPLATE = `
<main>
  <header>
    <h1></h1>
    <div class="transport">
      <button id="play" aria-keyshortcuts="p">Play</button>
      <button id="step" aria-keyshortcuts="s" title="One update of the weights, on one batch">Step</button>
      <button id="reset" aria-keyshortcuts="r">Reset</button>
    </div>
    <p class="counters"><span>epoch <b id="epoch"></b></span> <span>step <b id="steps"></b></span></p>
    <button id="python" aria-expanded="false" aria-controls="code">Python</button>
  </header>
  <form id="controls" aria-label="Settings"></form>
  <section id="model" aria-label="The model">
    <p id="problem" role="alert"></p>
    <div class="heading">
      <h2></h2>
      <div id="shows" role="group" aria-label="What to show">
        <button id="weights">Weights</button><button id="gradients">Gradients</button><button id="layers">By layer</button>
      </div>
    </div>
    <div id="network">
      <div class="heads"></div>
      <div class="drawing" role="img"><svg></svg><div class="neurons"></div></div>
      <p class="key">
        <span><svg viewBox="0 0 30 10"><path d="M0 5H30" class="positive"/></svg>positive</span>
        <span><svg viewBox="0 0 30 10"><path d="M0 5H30" class="negative"/></svg>negative</span>
        <span id="widest"></span>
      </p>
    </div>
    <div id="bars"><div class="rows"></div><div class="x" aria-hidden="true"></div><p class="key"></p></div>
    <div id="code" hidden>
      <button id="copy">Copy</button><pre tabindex="0" aria-label="Python for this set-up"></pre>
    </div>
  </section>
  <section id="data">
    <h2></h2>
    ${PLOT(`<canvas></canvas>${LINES("<path/>")}<div class="points"></div><i class="x-name"></i><i class="y-name"></i>`)}
    <p class="key"></p>
  </section>
  <section id="loss">
    <h2>Loss by epoch <small></small></h2>
    <div id="readings"></div>
    ${PLOT(LINES('<path class="grid"/><path class="part0"/><path class="part1"/>'))}
  </section>
</main>`;

function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const percent = (place) => `${(100 * place) / SIDE}%`;

function write(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

function paint(canvas, image, width, colors) {
  const entries = atob(image);
  const pixels = new ImageData(width, entries.length / width);
  for (let i = 0; i < entries.length; i++) {
    const color = colors[entries.charCodeAt(i)];
    for (let channel = 0; channel < 3; channel++) pixels.data[4 * i + channel] = color[channel];
    pixels.data[4 * i + 3] = 255;
  }
  if (canvas.width !== width || canvas.height !== pixels.height) {
    Object.assign(canvas, { width, height: pixels.height });
  }
  canvas.getContext("2d").putImageData(pixels, 0, 0);
}

function showTicks(axis, ticks) {
  if (axis.dataset.ticks === String(ticks)) return;
  axis.dataset.ticks = ticks;
  axis.replaceChildren(...ticks.map(([place, text]) => html("span", { style: `--at: ${percent(place)}` }, text)));
}

function marker(shape, color, isHeldOut) {
  const paint = isHeldOut ? `stroke: color-mix(in srgb, ${color} 75%, var(--ink))` : `fill: ${color}`;
  const path = svg("path", { d: SHAPES[shape] });
  const icon = svg("svg", { viewBox: "-1.6 -1.6 3.2 3.2", class: `marker ${isHeldOut ? "hollow" : ""}` }, path);
  icon.style.cssText = paint;
  return icon;
}

// Each panel fills its element from the set-up, and returns the function that shows a frame.
function dataPanel(element, data, parts) {
  const find = (selector) => element.querySelector(selector);
  write(find("h2"), data.title);
  write(find(".x-name"), data.names[0]);
  write(find(".y-name"), data.names[1]);
  find(".area").ariaLabel = `${data.title}, with ${data.points.length} examples`;
  // The first and last pixels were computed on the frame, so their centres belong there.
  find("canvas").style.scale = data.width / (data.width - 1);
  showTicks(find(".x"), data.x);
  showTicks(find(".y"), data.y);
  const points = data.points.map(([x, y, shape, color, part]) => {
    const point = marker(shape, color, part);
    Object.assign(point.style, { left: percent(x), top: percent(y) });
    return point;
  });
  find(".points").replaceChildren(...points);
  const key = data.key.map(([text, shape, color]) => html("span", {}, marker(shape, color), text));
  if (parts.length > 1) key.push(html("span", {}, marker(0, "var(--muted)", true), parts[1]));
  find(".key").replaceChildren(...key);
  return ({ image, line }) => {
    element.classList.toggle("curve", !image);
    if (image) paint(find("canvas"), image, data.width, data.colors);
    find("path").setAttribute("d", line);
  };
}

function lossPanel(element, { loss, parts }) {
  const find = (selector) => element.querySelector(selector);
  write(find("small"), loss);
  find(".area").ariaLabel = `The loss by epoch: ${parts.join(" and ")}`;
  const cells = parts.map(() => [html("b"), html("span")]);
  const sample = (i) => svg("svg", { viewBox: "0 0 30 10" }, svg("path", { d: "M0 5H30", class: `part${i}` }));
  find("#readings").replaceChildren(...parts.flatMap((part, i) => [sample(i), html("span", {}, part), ...cells[i]]));
  return ({ readings, curves }) => {
    for (const [i, texts] of readings.entries()) {
      for (const [j, text] of texts.entries()) write(cells[i][j], text);
      find(`.area .part${i}`).setAttribute("d", curves.lines[i]);
    }
    find(".grid").setAttribute("d", curves.y.map(([place]) => `M0 ${SIDE - place}H${SIDE}`).join(""));
    showTicks(find(".x"), curves.x);
    showTicks(find(".y"), curves.y);
  };
}

function barPanel(element, { names, note }) {
  const rows = names.map((name) => [html("span", { title: name }, name), html("div", {}, html("i")), html("b")]);
  element.querySelector(".rows").replaceChildren(...rows.flat());
  write(element.querySelector(".key"), note);
  return ({ lengths, sizes, x }) => {
    for (const [i, [, track, size]] of rows.entries()) {
      track.firstChild.style.width = percent(lengths[i]);
      write(size, sizes[i]);
    }
    showTicks(element.querySelector(".x"), x);
  };
}

function networkPanel(element, { columns, inputs, width, colors }, resizer) {
  const drawing = element.querySelector(".drawing");
  drawing.ariaLabel = `A network with layers of ${columns.map(({ size }) => size).join(", ")}`;
  element.style.setProperty("--longest", Math.max(...inputs.map((name) => name.length)));
  element.classList.toggle("deep", columns.length > 6);
  const heads = columns.map(({ name, size, shown }, i) =>
    html("div", {}, html("span", {}, name), resizer(i - 1) ?? html("b", {}, shown < size ? `${shown} of ${size}` : size)),
  );
  element.querySelector(".heads").replaceChildren(...heads);
  const picture = () =>
    width
      ? html("canvas")
      : svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}` }, svg("path", { class: "grid", d: "M0 500H1000" }), svg("path"));
  const neurons = columns.map(({ shown }, i) =>
    Array.from({ length: shown }, (_, j) => html("div", {}, picture(), i ? "" : html("span", {}, inputs[j]))),
  );
  const wires = neurons
    .slice(1)
    .flatMap((column, i) => column.flatMap((to) => neurons[i].map((from) => ({ from, to, path: svg("path") }))));
  drawing.querySelector(".neurons").replaceChildren(...neurons.flat());
  drawing.querySelector("svg").replaceChildren(...wires.map(({ path }) => path));

  function place() {
    const xs = heads.map((head) => head.offsetLeft + head.offsetWidth / 2);
    const [across, height] = [xs[1] - xs[0], drawing.clientHeight];
    const share = height / Math.max(...columns.map(({ shown }) => shown));
    const side = Math.min(share * 0.88, across * 0.5, heads[0].offsetWidth);
    const down = Math.min(share, side * 2);
    const centres = new Map();
    for (const [i, column] of neurons.entries()) {
      for (const [j, neuron] of column.entries()) {
        const x = xs[i];
        const y = height / 2 + down * (j - (column.length - 1) / 2);
        centres.set(neuron, [x, y]);
        neuron.style.cssText = `left: ${x - side / 2}px; top: ${y - side / 2}px; width: ${side}px; height: ${side}px`;
      }
    }
    for (const { from, to, path } of wires) {
      const [[x0, y0], [x1, y1]] = [centres.get(from), centres.get(to)];
      const [start, end, bend] = [x0 + side / 2, x1 - side / 2, (across - side) * 0.4];
      path.setAttribute("d", `M${start} ${y0}C${start + bend} ${y0} ${end - bend} ${y1} ${end} ${y1}`);
    }
  }

  function show(frame) {
    for (const [i, share] of frame.wires.entries()) {
      const { path } = wires[i];
      path.setAttribute("class", share < 0 ? "negative" : "positive");
      path.setAttribute("stroke-width", `${0.36 * Math.abs(share)}em`);
    }
    for (const [i, { firstChild }] of neurons.flat().entries()) {
      if (width) paint(firstChild, frame.pictures[i], width, colors);
      else firstChild.lastChild.setAttribute("d", frame.pictures[i]);
    }
    write(element.querySelector("#widest"), `full width: ${frame.widest}`);
  }
  return { place, show };
}

function menu(name, label, choices, current, choose) {
  const select = html("select", { id: name }, ...choices.map((choice) => new Option(choice, choice)));
  select.value = current;
  select.onchange = () => choose(select.value);
  return html("label", {}, html("span", {}, label), select);
}

function controls({ menus, settings, sandbox }, set) {
  const all = menus.map(({ name, label, choices }) =>
    menu(name === "data" ? "data-set" : name, label, choices, settings[name], (text) => set({ [name]: text })),
  );
  if (!sandbox) return all;
  const chosen = settings.features.split(",");
  const features = Object.entries(sandbox.features).map(([name, label]) => {
    const isOn = chosen.includes(name);
    const next = isOn ? chosen.filter((other) => other !== name) : [...chosen, name];
    const onclick = () => next.length && set({ features: next });
    return html("button", { id: name, type: "button", ariaPressed: String(isOn), onclick }, label);
  });
  const { layers, mostLayers } = sandbox;
  const depths = Array.from({ length: mostLayers + 1 }, (_, n) => n);
  const deepen = (n) => set({ layers: Array.from({ length: n }, (_, i) => layers[i] ?? layers.at(-1) ?? 4) });
  const depth = menu("depth", "Hidden layers", depths, layers.length, deepen);
  all.splice(2, 0, html("fieldset", {}, html("legend", {}, "Features"), ...features), depth);
  return all;
}

// The buttons that take a neuron from hidden layer i, and add one.
function resizer(sandbox, i, set) {
  const size = sandbox?.layers[i];
  if (!size) return null;
  const button = (word, sign, next) => {
    const isAllowed = next >= 1 && next <= sandbox.mostNeurons;
    const onclick = () => isAllowed && set({ layers: sandbox.layers.with(i, next) });
    const ariaLabel = `${word} neurons in hidden layer ${i + 1}`;
    return html("button", { id: `${word}${i + 1}`, ariaLabel, ariaDisabled: String(!isAllowed), onclick }, sign);
  };
  return html("div", {}, button("fewer", "−", size - 1), html("b", {}, size), button("more", "+", size + 1));
}

export function mount(root, opening, link) {
  root.innerHTML = TEMPLATE;
  const find = (selector) => root.querySelector(selector);
  let setup, panels, stepsTaken;
  let show = "weights";
  let playing = null; // a token of the loop that is running
  let queue = Promise.resolve();

  // Events go one at a time, so that frames arrive in order. The shell reports a failure.
  function send(event) {
    queue = queue
      .then(() => link.send({ ...event, show, version: setup.version }))
      .then(render)
      .catch(pause);
    return queue;
  }
  const set = (settings) => send({ do: "set", settings });

  function build() {
    const focused = root.activeElement?.id;
    for (const [name, color] of Object.entries(setup.colors)) root.host.style.setProperty(`--${name}`, color);
    find("main").classList.toggle("without-data", !setup.data);
    find("main").classList.toggle("grey", setup.isGrey);
    write(find("h1"), setup.title);
    find("#controls").replaceChildren(...controls(setup, set));
    find("#python").hidden = !setup.sandbox;
    find("#shows").hidden = !setup.network;
    find("#data").hidden = !setup.data;
    panels = {
      data: setup.data && dataPanel(find("#data"), setup.data, setup.parts),
      network: setup.network && networkPanel(find("#network"), setup.network, (i) => resizer(setup.sandbox, i, set)),
      layers: barPanel(find("#bars"), setup.layers),
      loss: lossPanel(find("#loss"), setup),
    };
    panels.network?.place();
    if (focused) root.getElementById(focused)?.focus();
    link.remember(setup.settings);
  }

  function render(frame) {
    if (frame.setup) {
      setup = frame.setup;
      build();
    }
    stepsTaken = frame.steps;
    write(find("#epoch"), frame.epoch);
    write(find("#steps"), frame.steps);
    write(find("#problem"), frame.problem || frame.notice || "");
    write(find("pre"), frame.code ?? "");
    write(find("#model h2"), frame.network ? "Network" : "Gradient by layer");
    for (const button of find("#shows").children) button.ariaPressed = button.id === show;
    for (const id of ["#play", "#step"]) find(id).ariaDisabled = Boolean(frame.problem);
    find("#network").hidden = !frame.network;
    find("#bars").hidden = !frame.layers;
    if (frame.data) panels.data(frame.data);
    if (frame.network) panels.network.show(frame.network);
    if (frame.layers) panels.layers(frame.layers);
    panels.loss(frame);
    if (frame.problem) pause();
  }

  function pause() {
    playing = null;
    write(find("#play"), "Play");
  }

  // A frame is an epoch, or as much of one as keeps the page quick. The steps are the same either way.
  async function play() {
    const token = {};
    playing = token;
    write(find("#play"), "Pause");
    let [steps, quickest] = [1, Infinity];
    while (playing === token) {
      const [start, before] = [performance.now(), stepsTaken];
      const shown = new Promise(requestAnimationFrame);
      await send({ do: "train", steps });
      const took = performance.now() - start;
      quickest = Math.min(quickest, took);
      // A model that is too large for the frame rate spends half its time on training.
      const hasTime = took < (quickest < FRAME_MS ? FRAME_MS : 2 * quickest);
      const next = hasTime ? Math.max(steps, 2 * (stepsTaken - before)) : Math.floor(0.7 * (stepsTaken - before));
      steps = Math.min(Math.max(next, 1), MOST_STEPS);
      await shown;
    }
  }

  find("#play").onclick = () => (playing ? pause() : play());
  find("#step").onclick = () => {
    pause();
    send({ do: "train", steps: 1 });
  };
  find("#reset").onclick = () => {
    pause();
    send({ do: "reset" });
  };
  find("#python").onclick = ({ target }) => {
    find("#code").hidden = !find("#code").hidden;
    target.ariaExpanded = !find("#code").hidden;
    find("#code").scrollIntoView({ block: "nearest" });
  };
  // Where the clipboard is out of reach, the code is left selected for the user to copy.
  find("#copy").onclick = () => {
    getSelection().selectAllChildren(find("pre"));
    navigator.clipboard?.writeText(find("pre").textContent).catch(console.warn);
  };
  for (const button of find("#shows").children) {
    button.onclick = () => {
      show = button.id;
      send({ do: "look" });
    };
  }
  const shortcut = (event) => {
    const button = { p: "#play", s: "#step", r: "#reset" }[event.key];
    const isTyping = event.target.tagName === "SELECT" || event.ctrlKey || event.metaKey || event.altKey;
    if (button && !isTyping) find(button).click();
  };
  find("main").addEventListener("keydown", shortcut);
  // Alone in its window, the page takes keys before anything has been clicked.
  find("main").tabIndex = -1;
  if (getComputedStyle(root.host).getPropertyValue("--page-height")) find("main").focus({ preventScroll: true });

  const sizes = new ResizeObserver(() => panels.network?.place());
  render(opening);
  sizes.observe(find(".drawing"));
  let isLooking = false; // A loop in the REPL may push far faster than frames can be shown.
  link.listen(() => {
    if (isLooking) return;
    isLooking = true;
    queue.then(() => {
      isLooking = false;
      send({ do: "look" });
    });
  });
  return () => {
    pause();
    sizes.disconnect();
  };
}

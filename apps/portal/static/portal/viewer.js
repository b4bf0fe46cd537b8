// Zoom, pan, window and level, invert, the overlay, and an earlier film side by side.

const PAN_STEP = 40;
const GREY_STEP = 12;
let viewer, controls, zooms;

const buttonsFor = (pane) => [...viewer.querySelectorAll(`[data-for=${pane}]`)];
const isPressed = (button) => button.ariaPressed === "true";
const invertButton = () => viewer.querySelector("[data-key=i]");

function start() {
  const found = document.querySelector("#viewer");
  if (found === viewer) return;
  viewer = found;
  controls = viewer.querySelector(".controls");
  if (!controls) return;
  zooms = [...viewer.querySelectorAll(".stage")].map(zoomable);
  viewer.addEventListener("click", ({ target }) => {
    if (target.dataset.for) choose(target);
    else if (target.dataset.key) actions[target.dataset.key]();
  });
  controls.addEventListener("input", paint);
  choose(buttonsFor("current")[0]);
}

function zoomable(stage) {
  const zoom = Panzoom(stage.firstElementChild, { canvas: true, minScale: 1, maxScale: 40 });
  stage.addEventListener("wheel", zoom.zoomWithWheel);
  stage.addEventListener("contextmenu", (event) => event.preventDefault());
  stage.addEventListener("pointerdown", (event) => {
    stage.focus({ preventScroll: true });
    if (event.button === 2) event.stopImmediatePropagation();
  }, true);
  stage.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
    if (buttons !== 2) return;
    nudge("window", movementX);
    nudge("level", movementY);
  });
  stage.addEventListener("keydown", (event) => {
    const [x, y] = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key] ?? [];
    if (x === undefined) return;
    event.preventDefault();
    const step = PAN_STEP / zoom.getScale();
    zoom.pan(x * step, y * step, { relative: true });
  });
  return zoom;
}

// A second press on an earlier film closes it.
function choose(button) {
  const pane = viewer.querySelector(`#${button.dataset.for}`);
  pane.hidden = pane.id === "earlier" && isPressed(button);
  for (const other of buttonsFor(pane.id)) other.ariaPressed = other === button && !pane.hidden;
  if (!pane.hidden) load(pane, button);
  paint();
}

// The preview shows at once, and the whole film takes its place when it has arrived.
async function load(pane, button) {
  const { preview, image, heat } = button.dataset;
  const picture = pane.querySelector(".picture");
  const layer = pane.querySelector(".heat");
  // Fresh elements, since a browser goes on showing the last film until the next has loaded.
  const shown = (old, src) => {
    const fresh = old.cloneNode();
    fresh.hidden = !src;
    if (src) fresh.src = src;
    else fresh.removeAttribute("src");
    old.replaceWith(fresh);
    return fresh;
  };
  const first = picture.getAttribute("src") === preview ? picture : shown(picture, preview);
  shown(layer, heat);
  pane.querySelector("figcaption span").textContent = button.textContent.trim();
  pane.querySelector("figcaption em").hidden = false;
  await first.decode().catch(() => {});
  const whole = first.cloneNode();
  whole.src = image;
  const arrived = await whole.decode().then(() => true, () => whole.naturalWidth > 0);
  if (!arrived || !first.isConnected) return;
  first.replaceWith(whole);
  pane.querySelector("figcaption em").hidden = true;
}

function paint() {
  const [width, level, opacity] = ["window", "level", "opacity"].map((name) => controls.elements[name].valueAsNumber);
  // Together these map level - width / 2 to black, and level + width / 2 to white.
  const greys = `brightness(${128 / level}) contrast(${(level / 128) * (255 / width)})`;
  viewer.style.setProperty("--greys", `${greys} invert(${Number(isPressed(invertButton()))})`);
  viewer.style.setProperty("--heat", opacity / 100);
  controls.querySelector(".overlay").hidden = !viewer.querySelector("figure:not([hidden]) .heat:not([hidden])");
}

function nudge(name, by) {
  controls.elements[name].valueAsNumber += by;
  paint();
}

function actualSize() {
  viewer.querySelectorAll(".picture").forEach((picture, pane) => {
    const scale = Math.max(picture.naturalWidth / picture.offsetWidth, picture.naturalHeight / picture.offsetHeight);
    if (Number.isFinite(scale)) zooms[pane].zoom(scale);
  });
}

const actions = {
  "+": () => zooms.forEach((zoom) => zoom.zoomIn({ animate: false })),
  "=": () => actions["+"](),
  "-": () => zooms.forEach((zoom) => zoom.zoomOut({ animate: false })),
  a: actualSize,
  w: () => nudge("window", -GREY_STEP),
  W: () => nudge("window", GREY_STEP),
  l: () => nudge("level", -GREY_STEP),
  L: () => nudge("level", GREY_STEP),
  i() {
    invertButton().ariaPressed = !isPressed(invertButton());
    paint();
  },
  o: () => nudge("opacity", controls.elements.opacity.valueAsNumber ? -100 : 60),
  0() {
    controls.reset();
    invertButton().ariaPressed = false;
    zooms.forEach((zoom) => zoom.reset({ animate: false }));
    paint();
  },
  f() {
    const films = buttonsFor("current");
    choose(films[(films.findIndex(isPressed) + 1) % films.length]);
  },
  c() {
    const earlier = buttonsFor("earlier");
    if (earlier.length) choose(earlier.find(isPressed) ?? earlier[0]);
  },
  "?": () => viewer.querySelector("dialog").showModal(),
};

document.addEventListener("keydown", (event) => controls && actions[shortcut(event)]?.());
document.addEventListener("htmx:afterSettle", start);
start();

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const { page } = data;
const most = page.pixels.length;
const fewest = most - page.merges.length;
const short = (value) => String(Number(value.toPrecision(5)));

const picture = new Image();
await new Promise((loaded) => Object.assign(picture, { onload: loaded, src: data.picture }));
const { width, height } = picture;
const deflated = new Blob([Uint8Array.from(atob(data.labels), (letter) => letter.charCodeAt(0))]);
const inflated = deflated.stream().pipeThrough(new DecompressionStream("deflate"));
const labels = new Uint16Array(await new Response(inflated).arrayBuffer());

// Every region of the hierarchy: the finest level's, then one for each merge.
const regions = page.pixels.map((pixels, at) => ({ pixels, means: page.means[at], colour: page.colours[at] }));
for (const pair of page.merges) {
  const [a, b] = pair.map((number) => regions[number]);
  const pixels = a.pixels + b.pixels;
  const mix = (key) => a[key].map((value, at) => (value * a.pixels + b[key][at] * b.pixels) / pixels);
  regions.push({ pixels, means: mix("means"), colour: mix("colour") });
}

const map = element("map");
// The picture's point in the middle of the map, and how many of the map's pixels one of the picture's takes.
const camera = { x: width / 2, y: height / 2, zoom: 1, isFitted: true };
let count = page.start;
// For each label of the finest level: its region at the level shown, that region's id, and its colour.
let owners, ids, colours;
// Where on the map the pointer is, if it is there, and the id of the region under it.
let pointer = null;
let highlighted = 0;

function cut() {
  const top = Int32Array.from(regions.keys());
  for (let step = most - count - 1; step >= 0; step--) {
    for (const child of page.merges[step]) top[child] = top[most + step];
  }
  owners = Int32Array.from([-1, ...top.subarray(0, most)]);
  const numbers = new Map([[-1, 0]]);
  ids = owners.map((owner) => numbers.get(owner) ?? numbers.set(owner, numbers.size).get(owner));
  const pack = ([red, green, blue]) => (255 << 24) | (blue << 16) | (green << 8) | red;
  colours = owners.map((owner) => (owner < 0 ? 0 : pack(regions[owner].colour)));
}

const toColumn = (x) => camera.x + (x - map.clientWidth / 2) / camera.zoom;
const toRow = (y) => camera.y + (y - map.clientHeight / 2) / camera.zoom;
const labelAt = (column, row) => (column >= 0 && column < width && row >= 0 && row < height ? labels[row * width + column] : 0);

// Colours are packed as the canvas stores them: alpha, blue, green, red.
const OUTLINE = 0xff00e6ff | 0;
const HIGHLIGHT_OUTLINE = 0xffffff00 | 0;
const HIGHLIGHT_FILL = 0x50ffffff;

// The map is drawn at the screen's resolution, so outlines stay one pixel wide at any zoom.
function draw() {
  [map.width, map.height] = [map.clientWidth, map.clientHeight];
  if (!map.width || !map.height) return;
  const context = map.getContext("2d");
  context.imageSmoothingEnabled = camera.zoom < 1;
  context.drawImage(picture, -toColumn(0) * camera.zoom, -toRow(0) * camera.zoom, width * camera.zoom, height * camera.zoom);

  // The first layer rubs out the picture where there is no data, and the second is laid over it.
  const layers = [0, 1].map(() => new ImageData(map.width, map.height));
  const [known, marks] = layers.map((layer) => new Int32Array(layer.data.buffer));
  const style = document.querySelector("[name=style]:checked").value;
  const columns = Int32Array.from({ length: map.width }, (_, x) => Math.floor(toColumn(x + 0.5)));
  const above = new Int32Array(map.width);
  for (let y = 0; y < map.height; y++) {
    const row = Math.floor(toRow(y + 0.5));
    for (let x = 0, left = 0, at = y * map.width; x < map.width; x++, at++) {
      const label = labelAt(columns[x], row);
      const id = ids[label];
      const other = x && left !== id ? left : y ? above[x] : id;
      if (other !== id && highlighted && (id === highlighted || other === highlighted)) marks[at] = HIGHLIGHT_OUTLINE;
      else if (other !== id && style === "outlines") marks[at] = OUTLINE;
      else if (style === "means") marks[at] = colours[label];
      else if (id && id === highlighted) marks[at] = HIGHLIGHT_FILL;
      known[at] = id && -1;
      left = above[x] = id;
    }
  }
  const spare = new OffscreenCanvas(map.width, map.height);
  ["destination-in", "source-over"].forEach((operation, layer) => {
    spare.getContext("2d").putImageData(layers[layer], 0, 0);
    context.globalCompositeOperation = operation;
    context.drawImage(spare, 0, 0);
  });
}

// Shows the figures of the region under the pointer. Returns true if the pointer has moved to another region.
function describe() {
  const label = pointer ? labelAt(Math.floor(toColumn(pointer.x)), Math.floor(toRow(pointer.y))) : 0;
  const region = regions[owners[label]];
  const means = region?.means.map((mean, band) => `mean_${band + 1}: ${short(mean)}`);
  const unsaid = page.bands > means?.length ? [`and ${page.bands - means.length} more bands`] : [];
  element("region").textContent = region ? [`id: ${ids[label]}`, `pixels: ${region.pixels}`, ...means, ...unsaid].join("\n") : "";
  const isOther = highlighted !== ids[label];
  highlighted = ids[label];
  return isOther;
}

function refresh() {
  describe();
  draw();
}

// Adds a curve through [count, value] points, and returns a function that marks a count on it.
function addChart(section, points) {
  const chart = section.appendChild(element("chart").content.firstElementChild.cloneNode(true));
  const ends = (axis) => [Math.min, Math.max].map((pick) => pick(...points.map((point) => point[axis])));
  const [[first, last], [low, high]] = [ends(0), ends(1)];
  const place = ([regionCount, value]) => [
    4 + (292 * Math.log(regionCount / first)) / (Math.log(last / first) || 1),
    130 - (116 * (value - low)) / (high - low || 1),
  ];
  chart.querySelector("polyline").setAttribute("points", points.map(place).join(" "));
  [short(high), short(low), first, last].forEach((text, at) => (chart.querySelectorAll("text")[at].textContent = text));
  return (marked) => {
    const nearest = points.reduce((a, b) => (Math.abs(a[0] - marked) <= Math.abs(b[0] - marked) ? a : b));
    place(nearest).forEach((value, axis) => chart.querySelector("circle").setAttribute(["cx", "cy"][axis], value));
  };
}

const along = (regionCount) => (most > fewest ? Math.log(regionCount / fewest) / Math.log(most / fewest) : 0);
const countAt = (share) => Math.round(fewest * (most / fewest) ** share);
const sampled = Array.from({ length: 201 }, (_, at) => countAt(at / 200));
const markers = [addChart(element("errors"), sampled.map((each) => [each, page.errors[most - each]]))];
if (page.scores.length) {
  element("scores").hidden = false;
  element("best").textContent = `best at ${page.start} regions`;
  element("best").onclick = () => show(page.start);
  markers.push(addChart(element("scores"), page.scores.map((score) => [score.regions, score.total])));
}

// On Windows, double quotes suit both cmd and PowerShell, unless a word holds what one of them would expand there.
const isWindows = navigator.userAgent.includes("Windows");
const needsPowerShell = isWindows && page.command.some((word) => /["$%`!\u201c-\u201e]|\\$/.test(word));
function quoted(word) {
  if (/^[\w./=:+-]+$/.test(word) || (!isWindows && /^[\w./=:+,-]+$/.test(word))) return word;
  if (!isWindows) return `'${word.replaceAll("'", `'"'"'`)}'`;
  return needsPowerShell ? `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'` : `"${word}"`;
}

function show(wanted) {
  count = Math.min(most, Math.max(fewest, Math.round(wanted)));
  cut();
  refresh();
  element("count").value = count;
  element("slider").value = 1000 * along(count);
  element("error").textContent = short(page.errors[most - count]);
  const words = [...page.command, "-n", `${count}`, "-o", `labels-${count}.tif`];
  element("command").textContent = page.command.length ? words.map(quoted).join(" ") : `Ask for ${count} regions.`;
  markers.forEach((mark) => mark(count));
}

const fittingZoom = () => Math.min(map.clientWidth / width, map.clientHeight / height) || 1;

function fit() {
  Object.assign(camera, { x: width / 2, y: height / 2, zoom: fittingZoom(), isFitted: true });
  refresh();
}

// Zooms by a factor, and brings what lay at one place of the map to another.
function move(from, to, factor = 1) {
  const [column, row] = [toColumn(from.x), toRow(from.y)];
  camera.zoom = Math.min(Math.max(64, fittingZoom()), Math.max(fittingZoom() / 4, camera.zoom * factor));
  camera.x += column - toColumn(to.x);
  camera.y += row - toRow(to.y);
  camera.isFitted = false;
  refresh();
}

// The fingers, or the mouse, that are down.
const pressed = new Map();
const placeOf = (event) => ({ x: event.offsetX, y: event.offsetY });
function grip() {
  const [a, b = a] = pressed.values();
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) || 1 };
}
map.onpointerdown = (event) => {
  map.setPointerCapture(event.pointerId);
  pressed.set(event.pointerId, (pointer = placeOf(event)));
  refresh();
};
map.onpointermove = (event) => {
  pointer = placeOf(event);
  if (!pressed.has(event.pointerId)) return void (describe() && draw());
  const before = grip();
  pressed.set(event.pointerId, pointer);
  move(before, grip(), grip().span / before.span);
};
map.onpointerup = map.onpointercancel = (event) => pressed.delete(event.pointerId);
map.onpointerleave = (event) => {
  // A finger that lifts leaves its region's figures in view, and so does a pointer that goes to the controls.
  if (event.pointerType === "touch" || event.relatedTarget?.closest("aside")) return;
  pointer = null;
  refresh();
};
map.onwheel = (event) => {
  event.preventDefault();
  // A notch of a wheel is about 100 pixels or 3 lines. A touchpad sends many small steps, and marks a pinch with Ctrl.
  const notches = (event.deltaY / [100, 3, 1][event.deltaMode]) * (event.ctrlKey ? 4 : 1);
  move(placeOf(event), placeOf(event), 1.25 ** -Math.max(-3, Math.min(3, notches)));
};
map.onkeydown = (event) => {
  const middle = { x: map.clientWidth / 2, y: map.clientHeight / 2 };
  const [across, down] = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key] ?? [0, 0];
  const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
  if (event.ctrlKey || event.metaKey || !(across || down || factor || event.key === "0")) return;
  event.preventDefault();
  pointer = middle;
  if (event.key === "0") fit();
  else move(middle, { x: middle.x + 60 * across, y: middle.y + 60 * down }, factor);
};
map.ondblclick = fit;
element("slider").oninput = (event) => show(countAt(event.target.value / 1000));
element("slider").onkeydown = (event) => {
  const leap = Math.ceil(count / 4);
  const change = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -leap, PageUp: leap }[event.key];
  if (change) show(count + change);
  return !change;
};
element("count").onchange = (event) => show(event.target.value === "" ? count : event.target.value);
for (const choice of document.getElementsByName("style")) choice.onchange = draw;

document.title = element("title").textContent = page.title;
element("shell").textContent = needsPowerShell ? "in PowerShell" : "";
element("limits").textContent = [
  page.step > 1 && `The picture is shown at 1/${page.step} of its size.`,
  page.finest > most && `The page holds levels of up to ${most} regions; the tree goes on to ${page.finest}.`,
  page.isRefined && "The page shows levels before refining. The command refines them.",
].filter(Boolean).join(" ");
camera.zoom = fittingZoom();
show(count);
new ResizeObserver(() => (camera.isFitted ? fit() : refresh())).observe(map);

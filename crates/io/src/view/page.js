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
const camera = { x: 0, y: 0, zoom: 1 };
let count = page.start;
// For each label of the finest level: its region at the level shown, that region's id, and its colour.
let owners, ids, colours;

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

// Drawn at the screen's resolution, so outlines stay one pixel wide at any zoom.
function draw() {
  [map.width, map.height] = [map.clientWidth, map.clientHeight];
  const context = map.getContext("2d");
  const style = document.querySelector("[name=style]:checked").value;
  const overlay = context.createImageData(map.width, map.height);
  const out = new Int32Array(overlay.data.buffer);
  const source = (at, origin) => Math.floor((at + 0.5 - origin) / camera.zoom);
  const columns = Int32Array.from({ length: map.width }, (_, x) => source(x, camera.x));
  const above = new Int32Array(map.width);
  for (let y = 0; y < map.height && style !== "picture"; y++) {
    const row = source(y, camera.y);
    for (let x = 0, left = 0; x < map.width && row >= 0 && row < height; x++) {
      const label = columns[x] >= 0 && columns[x] < width ? labels[row * width + columns[x]] : 0;
      const id = ids[label];
      const isBorder = id && ((left && left !== id) || (above[x] && above[x] !== id));
      out[y * map.width + x] = style === "means" ? colours[label] : isBorder ? 0xff00e6ff : 0;
      left = above[x] = id;
    }
  }
  context.putImageData(overlay, 0, 0);
  context.globalCompositeOperation = "destination-over";
  context.imageSmoothingEnabled = camera.zoom < 1;
  context.drawImage(picture, camera.x, camera.y, width * camera.zoom, height * camera.zoom);
}

const along = (regionCount) => (most > fewest ? Math.log(regionCount / fewest) / Math.log(most / fewest) : 0);
const countAt = (share) => Math.round(fewest * (most / fewest) ** share);
const worst = page.errors.at(-1);
const onCurve = (regionCount) => [4 + 292 * along(regionCount), 130 - (116 * page.errors[most - regionCount]) / (worst || 1)];

function show(wanted) {
  count = Math.min(most, Math.max(fewest, Math.round(wanted) || fewest));
  cut();
  draw();
  element("count").value = count;
  element("slider").value = 1000 * along(count);
  element("error").textContent = short(page.errors[most - count]);
  element("command").textContent = page.command ? `${page.command} -n ${count} -o labels.tif` : `Ask for ${count} regions.`;
  onCurve(count).forEach((value, axis) => element("marker").setAttribute(["cx", "cy"][axis], value));
}

function fit() {
  camera.zoom = Math.min(map.clientWidth / width, map.clientHeight / height);
  camera.x = (map.clientWidth - width * camera.zoom) / 2;
  camera.y = (map.clientHeight - height * camera.zoom) / 2;
  show(count);
}

function describe(event) {
  const column = Math.floor((event.offsetX - camera.x) / camera.zoom);
  const label = column >= 0 && column < width && labels[Math.floor((event.offsetY - camera.y) / camera.zoom) * width + column];
  const region = label && regions[owners[label]];
  const means = region && region.means.map((mean, band) => `mean_${band + 1}: ${short(mean)}`);
  element("region").textContent = region ? [`id: ${ids[label]}`, `pixels: ${region.pixels}`, ...means].join("\n") : "No region here.";
}

map.onpointerdown = (event) => map.setPointerCapture(event.pointerId);
map.onpointermove = (event) => {
  if (!event.buttons) return describe(event);
  camera.x += event.movementX;
  camera.y += event.movementY;
  draw();
};
map.onwheel = (event) => {
  event.preventDefault();
  const factor = Math.min(64, Math.max(0.02, camera.zoom * 1.25 ** -Math.sign(event.deltaY))) / camera.zoom;
  camera.x = event.offsetX - (event.offsetX - camera.x) * factor;
  camera.y = event.offsetY - (event.offsetY - camera.y) * factor;
  camera.zoom *= factor;
  draw();
};
map.ondblclick = window.onresize = fit;
element("slider").oninput = (event) => show(countAt(event.target.value / 1000));
element("slider").onkeydown = (event) => {
  const change = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (change) show(count + change);
  return !change;
};
element("count").onchange = (event) => show(event.target.value);
for (const choice of document.getElementsByName("style")) choice.onchange = draw;

document.title = element("title").textContent = page.title;
element("curve").setAttribute("points", Array.from({ length: 201 }, (_, at) => onCurve(countAt(at / 200))).join(" "));
[element("top").textContent, element("fewest").textContent, element("most").textContent] = [short(worst), fewest, most];
element("limits").textContent = [
  page.step > 1 && `The picture is shown at 1/${page.step} of its size.`,
  page.finest > most && `The page holds levels of up to ${most} regions; the tree goes on to ${page.finest}.`,
].filter(Boolean).join(" ");
fit();

// Elements, numbers as text, and the tooltip. Names from a trace only ever become text nodes.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== null && child !== false));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const indices = (count) => [...Array(count).keys()];

function inUnits(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; Math.abs(bytes) >= 999.5 && unit + 1 < units.length; unit++) bytes /= 1024;
  return [bytes, units[unit]];
}

function sizeText(bytes) {
  const [size, unit] = inUnits(bytes);
  return `${unit === "B" ? Math.round(size) : size.toPrecision(Math.abs(size) < 1 ? 2 : 3)} ${unit}`;
}

function tickText(bytes) {
  const [size, unit] = inUnits(bytes);
  return bytes === 0 ? "0" : `${Number(size.toPrecision(3))} ${unit}`;
}

const countText = (count) => Math.round(count).toLocaleString("en-US");
const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
const percentText = (share) => `${(100 * share).toFixed(1)}%`;
const figureText = ({ bytes, low, high }) => `${sizeText(bytes)} (${sizeText(low)} to ${sizeText(high)})`;
const withoutLibrary = (name) => name.replace(/ \([^()]*\.so[^()]*\)/, "");

const seriesColor = (index) => `var(--series-${index % 7})`;
const layerColor = (layer, index) => (layer.isRest || index >= 7 ? "var(--rest)" : seriesColor(index));

const swatch = (color, shape = "") => html("i", { class: `swatch ${shape}`, style: `--color:${color}` });

// Entries are [label, color, shape].
function legend(entries) {
  const items = entries.filter(Boolean).map(([label, ...look]) => html("span", {}, swatch(...look), label));
  return html("div", { class: "legend" }, items);
}

// Buttons of which one is pressed. `choose` gets its index.
function choices(labels, chosen, choose) {
  return labels.map((label, index) =>
    html("button", { type: "button", "aria-pressed": index === chosen, click: () => choose(index) }, label));
}

const tooltip = document.body.appendChild(html("div", { class: "tooltip", role: "tooltip", hidden: "" }));

// Rows are [label, value, color].
function showTip(event, title, rows = []) {
  const lines = rows.filter(Boolean).map(([label, value, color]) =>
    html("div", {}, html("span", {}, color ? swatch(color) : null, label), html("span", {}, value)));
  tooltip.replaceChildren(html(lines.length ? "b" : "span", {}, title), ...lines);
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const room = document.documentElement.clientWidth;
  const left = event.clientX + 16 + width < room ? event.clientX + 16 : event.clientX - 16 - width;
  tooltip.style.left = `${Math.max(left, 4)}px`;
  tooltip.style.top = `${clamp(event.clientY + 14, 4, innerHeight - height - 4)}px`;
}

function hideTip() {
  tooltip.hidden = true;
}

// The listeners that give an element a fixed tooltip.
const tip = (title, rows) => ({ pointermove: (event) => showTip(event, title, rows), pointerleave: hideTip });

// The rows of a tooltip on stacked layers, top layer first.
function layerRows(layers, index) {
  const rows = layers.map((layer, i) =>
    layer.bytes[index] >= 1 && [withoutLibrary(layer.name), sizeText(layer.bytes[index]), layerColor(layer, i)]);
  return [...rows.reverse(), ["Total", sizeText(sum(layers.map((layer) => layer.bytes[index])))]];
}

const layerLegend = (layers) => legend(layers.map((layer, i) => [withoutLibrary(layer.name), layerColor(layer, i)]));

// Brings the page to life. Its words and tables are complete without this.

const charts = {
  gauge: drawGauge, scaling: drawScaling, composition: drawComposition, transports: drawTransports,
  band: drawBand, layers: drawLayers, flame: drawFlame, heat: drawHeat,
};

function startChart(figure) {
  const data = JSON.parse(figure.firstElementChild.textContent);
  const view = {
    state: {},
    redraw(change = {}) {
      Object.assign(view.state, change);
      view.width = figure.clientWidth;
      hideTip();
      figure.replaceChildren(...charts[figure.dataset.chart](data, { ...view, width: Math.max(view.width, 300) }));
      figure.querySelector("svg")?.setAttribute("aria-label", figure.getAttribute("aria-label"));
    },
  };
  view.redraw();
  darkScheme.addEventListener("change", () => view.redraw());
  addEventListener("resize", () => figure.clientWidth !== view.width && view.redraw());
}

function sortBy(table, header) {
  const order = header.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : header.classList.contains("number");
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const compare = (...rows) => {
    const [a, b] = rows.map((row) => row.cells[header.cellIndex]);
    if ("value" in a.dataset && "value" in b.dataset) return a.dataset.value - b.dataset.value;
    return a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  };
  const [body] = table.tBodies;
  body.append(...[...body.rows].sort((a, b) => (descending ? compare(b, a) : compare(a, b))));
}

function addCopyButton(script) {
  const text = script.querySelector("pre");
  const click = async (event) => {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      event.target.textContent = "Copied";
    } catch {
      event.target.textContent = "Selected"; // Browsers keep the clipboard from a page that came over plain HTTP.
    }
  };
  script.append(html("button", { type: "button", click }, "Copy"));
}

for (const header of document.querySelectorAll("table.sortable th")) {
  const click = () => sortBy(header.closest("table"), header);
  header.replaceChildren(html("button", { type: "button", title: "Sort", click }, header.textContent));
}
for (const cell of document.querySelectorAll("[data-detail]")) filled(cell, tip(cell.dataset.detail), []);
document.querySelectorAll(".script").forEach(addCopyButton);
document.querySelectorAll("figure[data-chart]").forEach(startChart);

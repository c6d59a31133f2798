// Runs inside a page: hovers over every chart, presses every button, and returns what a reader would have seen.
(() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const tooltip = document.querySelector(".tooltip");

  // Sends an event to whatever is on top at a place in the element, given as shares of its size.
  function point(type, element, across, down) {
    element.scrollIntoView({ block: "center" });
    const box = element.getBoundingClientRect();
    const place = { clientX: box.left + across * box.width, clientY: box.top + down * box.height };
    tooltip.hidden = true;
    document.elementFromPoint(place.clientX, place.clientY).dispatchEvent(new PointerEvent(type, place));
    return tooltip.hidden ? "" : tooltip.innerText;
  }

  function useChart(figure) {
    const drawing = () => figure.querySelector("svg, .flame");
    const rows = Math.floor(drawing().getBoundingClientRect().height / 2);
    const hovers = [...Array(rows).keys()].map((row) => point("pointermove", drawing(), 0.5, (row + 0.5) / rows));
    const findings = {
      shapes: all("rect, polygon, polyline, circle, image, .flame div", figure).length,
      hovers: [...new Set(hovers.filter(Boolean))],
    };
    point("click", drawing(), 0.5, 0.5);
    findings.textAfterClick = figure.innerText;
    const numbers = () => all("*", figure).flatMap((element) => [...element.attributes].filter((one) => one.name !== "href"));
    findings.badNumbers = 0;
    for (let i = 0; i < all("button", figure).length || i === 0; i++) {
      all("button", figure)[i]?.click();
      findings.badNumbers += numbers().filter((one) => /NaN|Infinity|undefined/.test(one.value)).length;
    }
    return findings;
  }

  // The values of a table's last numeric column, after each of two clicks on its heading.
  function sortTable(table) {
    const header = all("th.number", table).at(-1);
    const values = () => [...table.tBodies[0].rows].map((row) => Number(row.cells[header.cellIndex].dataset.value));
    return [0, 1].map(() => (header.querySelector("button").click(), values()));
  }

  return {
    headline: document.querySelector("h1").textContent,
    script: document.querySelector("pre")?.textContent ?? "",
    scriptBottom: document.querySelector("pre")?.getBoundingClientRect().bottom ?? 0,
    text: document.body.innerText,
    tags: [...new Set(all("*").map((element) => element.localName))],
    overflows: document.documentElement.scrollWidth > innerWidth,
    charts: Object.fromEntries(all("figure").map((figure) => [figure.dataset.chart, useChart(figure)])),
    sorted: all("table.sortable").map(sortTable),
  };
})();

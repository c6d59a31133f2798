// A flame graph, with callers above their callees.

const kindColors = { application: seriesColor(0), mpi: seriesColor(1), runtime: "var(--rest)" };
const flameRowHeight = 21;

// Drops what says least until the name fits: the library, the outer namespaces, and a prefix shared with the caller.
function flameLabel(call, caller, pixels) {
  const room = pixels / 7 - 1;
  let name = withoutLibrary(call.name);
  while (name.length > room && /^\w+::/.test(name)) name = name.replace(/^\w+::/, "");
  const prefix = name.slice(0, name.indexOf("_") + 1);
  if (name.length > room && prefix.length > 2 && caller.name.startsWith(prefix)) name = `…${name.slice(prefix.length)}`;
  const sized = `${name} · ${sizeText(call.bytes)}`;
  return room < 4 ? "" : sized.length <= room ? sized : name;
}

function drawFlame(calls, { width, state, redraw }) {
  const callees = calls.map(() => []);
  calls.forEach((call, index) => index > 0 && callees[call.parent].push(index));
  const graph = html("div", { class: "flame" });
  let rows = 0;
  const place = (index, row, left, share) => {
    const call = calls[index];
    rows = Math.max(rows, row + 1);
    graph.append(html("div", {
      style: `top:${row * flameRowHeight}px;left:${100 * left}%;width:${100 * share}%;--color:${kindColors[call.kind]}`,
      click: () => redraw({ focus: index }),
      ...tip(call.name, [["Holds", sizeText(call.bytes)], ["Of the heap", percentText(call.bytes / calls[0].bytes)]]),
    }, flameLabel(call, calls[call.parent], share * width)));
  };
  const focus = state.focus ?? 0;
  const placeCallees = (index, row, left) => {
    for (const callee of callees[index].sort((a, b) => calls[b].bytes - calls[a].bytes)) {
      const share = calls[callee].bytes / calls[focus].bytes;
      if (share * width < 8) break;
      place(callee, row, left, share);
      placeCallees(callee, row + 1, left);
      left += share;
    }
  };
  const path = [focus];
  while (path[0] !== 0) path.unshift(calls[path[0]].parent);
  path.forEach((index, row) => place(index, row, 0, 1));
  placeCallees(focus, path.length, 0);
  graph.style.height = `${rows * flameRowHeight}px`;

  const controls = html("div", { class: "controls" },
    focus > 0 && choices(["Back to the whole heap"], -1, () => redraw({ focus: 0 })),
    html("small", {}, "Callers are above their callees, and width is size. Click a frame to zoom in."));
  return [controls, legend(Object.entries(kindColors)), graph];
}

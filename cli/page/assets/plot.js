// Axes and a frame to draw in. An axis maps a value to a share from 0 to 1, and lists its ticks.

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((digit) => digit * power).find((step) => step >= least);
}

function linearAxis(top, step, text) {
  return { share: (value) => value / top, ticks: indices(Math.floor(top / step + 1e-9) + 1).map((i) => i * step), text };
}

function bytesAxis(most, tickCount = 6) {
  const least = Math.max(most / tickCount, 1);
  const unit = 1024 ** Math.floor(Math.log2(least) / 10);
  // Steps of hundreds would run past 1,024 into odd fractions of the next unit.
  const step = least / unit > 100 ? 2 ** Math.ceil(Math.log2(least)) : roundStep(least / unit) * unit;
  return linearAxis(Math.max(1.03 * most, step), step, tickText);
}

function timeAxis(seconds, width) {
  const length = Math.max(seconds, 1e-6);
  const [unit, name] = length > 10800 ? [3600, "h"] : length > 300 ? [60, "min"] : [1, "s"];
  const step = roundStep(length / unit / Math.max(width / 110, 2)) * unit;
  return linearAxis(length, step, (value) => `${Number((value / unit).toPrecision(4))} ${name}`);
}

// Ticks are at powers of two.
function logAxis(least, most, tickCount, text) {
  const [from, to] = [Math.log2(Math.max(least, 0.5)), Math.log2(Math.max(most, 2 * least, 1))];
  const stride = [1, 2, 4, 5, 10, 20].find((octaves) => (to - from) / octaves <= tickCount) ?? 40;
  const ticks = [];
  for (let power = Math.max(Math.ceil(from / stride), 0) * stride; power <= to; power += stride) ticks.push(2 ** power);
  return { share: (value) => clamp((Math.log2(Math.max(value, 0.5)) - from) / (to - from), 0, 1), ticks, text };
}

class Plot {
  constructor(width, height, xAxis, yAxis, margins = {}) {
    const { left = 66, right = 14, top = 18, bottom = 26 } = margins;
    Object.assign(this, { width, left, top, right: width - right, bottom: height - bottom, xAxis, yAxis });
    this.root = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" });
    for (const tick of yAxis?.ticks ?? []) {
      this.line(this.left, this.y(tick), this.right, this.y(tick), "grid");
      this.text(this.left - 8, this.y(tick) + 4, yAxis.text(tick), "end");
    }
    for (const tick of xAxis?.ticks ?? []) {
      this.line(this.x(tick), yAxis ? this.bottom : this.top, this.x(tick), this.bottom + 5, "grid");
      this.text(this.x(tick), this.bottom + 19, xAxis.text(tick));
    }
  }

  x(value) {
    return this.left + this.xAxis.share(value) * (this.right - this.left);
  }

  y(value) {
    return this.bottom - this.yAxis.share(value) * (this.bottom - this.top);
  }

  add(tag, attributes, ...children) {
    return this.root.appendChild(svg(tag, attributes, ...children));
  }

  line(x1, y1, x2, y2, kind) {
    return this.add("line", { x1, y1, x2, y2, class: kind });
  }

  text(x, y, content, anchor = "middle", kind = "") {
    return this.add("text", { x, y, "text-anchor": anchor, class: kind }, content);
  }

  box(x, y, width, height, attributes) {
    return this.add("rect", { x, y, width: Math.max(width, 0), height: Math.max(height, 0), ...attributes });
  }

  // Points are [x, y] in the axes' units.
  places(points) {
    return points.map(([x, y]) => `${this.x(x).toFixed(1)},${this.y(y).toFixed(1)}`).join(" ");
  }

  curve(points, color, style = "") {
    this.add("polyline", { points: this.places(points), class: "curve", style: `stroke:${color};${style}` });
  }

  area(lower, upper, color, kind = "") {
    const outline = [...upper, ...[...lower].reverse()];
    this.add("polygon", { points: this.places(outline), class: kind, style: `fill:${color}` });
  }

  // Points are [x, {low, bytes, high}].
  bandedCurve(points, color) {
    const side = (name) => points.map(([x, figure]) => [x, figure[name]]);
    this.area(side("low"), side("high"), color, "band");
    this.curve(side("bytes"), color);
  }

  // A dashed vertical line with a label above it.
  mark(value, label) {
    const x = this.x(value);
    this.line(x, this.top - 2, x, this.bottom, "rule");
    this.text(x, this.top - 7, label, x > this.right - 40 ? "end" : "middle", "strong");
  }

  // Where the pointer is, in the plot's own pixels.
  pointer(event) {
    const frame = this.root.getBoundingClientRect();
    return [event.clientX - frame.left, event.clientY - frame.top].map((pixels) => (pixels * this.width) / frame.width);
  }

  // Shows `describe(index)`, a title and rows, for whichever of `values` is nearest to the pointer.
  follow(values, describe) {
    const cursor = this.line(0, this.top, 0, this.bottom, "cursor");
    cursor.style.display = "none";
    const pointermove = (event) => {
      const distances = values.map((value) => Math.abs(this.x(value) - this.pointer(event)[0]));
      const index = distances.indexOf(Math.min(...distances));
      cursor.setAttribute("transform", `translate(${this.x(values[index])})`);
      cursor.style.display = "";
      showTip(event, ...describe(index));
    };
    const pointerleave = () => {
      cursor.style.display = "none";
      hideTip();
    };
    this.box(this.left, this.top, this.right - this.left, this.bottom - this.top, {
      fill: "transparent", pointermove, pointerleave,
    });
  }
}

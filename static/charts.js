// Draws each [data-chart] element from the JSON element that its data-source names.
"use strict";

const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
// Plotly reads labels as a subset of HTML, and names are only text.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const short = (text) => plain(text.length > 26 ? `${text.slice(0, 25)}…` : text);
const axis = (more) => ({ gridcolor: theme("line"), zeroline: false, automargin: true, fixedrange: true, ...more });
// Orange to blue through a pale middle: readable with any common kind of colour blindness.
const LOW_TO_HIGH = [[0, "#d9782d"], [0.25, "#f3c088"], [0.5, "#eeeee6"], [0.75, "#9cc3e6"], [1, "#4a8fd1"]];

function draw(element, traces, layout) {
  const base = {
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { family: "system-ui, sans-serif", size: 12, color: theme("text") },
    hoverlabel: { align: "left" },
    margin: { l: 8, r: 8, t: 8, b: 8 },
    showlegend: false,
  };
  const config = { displayModeBar: false, showSendToCloud: false, responsive: !layout.width };
  return Plotly.newPlot(element, traces, { ...base, ...layout }, config);
}

const CHARTS = {
  async heatmap(element, data) {
    const cells = (describe) => data.values.map((row, r) => row.map((value, c) => describe(value, r, c)));
    const signed = (value) => (data.is_change && value > 0 ? `+${value}` : `${value}`);
    const text = cells((value, r, c) => (value === null ? "" : data.evidence[r][c] < data.thin ? `(${signed(value)})` : signed(value)));
    const hovertext = cells((value, r, c) => {
      const title = `${plain(data.names[r])} · ${plain(data.skills[c])}<br>`;
      if (value === null) return `${title}No evidence${data.is_change ? " at that date" : " yet"}`;
      const margin = data.margin[r][c] === null ? "" : ` ± ${data.margin[r][c]}`;
      return `${title}${data.is_change ? `Change ${signed(value)}` : `Mastery ${value}%`}<br>Level ${data.level[r][c]}${margin}<br>Problems attempted: ${data.evidence[r][c]}`;
    });
    const ticks = (labels) => ({ tickvals: labels.map((_, index) => index), ticktext: labels, showgrid: false, ticks: "" });
    const columns = data.skills.length;
    const width = Math.min(Math.max(element.clientWidth, 140 + 29 * columns), 220 + 110 * columns);
    const longestWord = Math.max(...data.skills.join(" ").split(" ").map((word) => word.length));
    const isRoomy = (width - 140) / columns > 6.6 * longestWord;
    const headings = data.skills.map((skill) => (isRoomy ? short(skill).replaceAll(" ", "<br>") : short(skill)));
    await draw(
      element,
      [{
        type: "heatmap", z: data.values, zmin: data.is_change ? -25 : 0, zmax: data.is_change ? 25 : 100,
        colorscale: LOW_TO_HIGH, showscale: false,
        text, texttemplate: "%{text}", textfont: { size: 11, color: "#14181f" },
        hovertext, hoverinfo: "text", xgap: 2, ygap: 2,
      }],
      {
        width,
        height: 110 + 24 * data.names.length,
        xaxis: axis({ ...ticks(headings), side: "top", tickangle: isRoomy ? 0 : -60 }),
        yaxis: axis({ ...ticks(data.names.map(short)), autorange: "reversed", ticklabelstandoff: 6 }),
      },
    );
    const studentUrl = (row) => `${element.dataset.url}${data.ids[row]}/`;
    element.on("plotly_click", ({ points }) => location.assign(`${studentUrl(points[0].y)}attempts/?skill=${data.skill_ids[points[0].x]}`));
    // Plotly's own links set inline styles, which the content security policy forbids.
    element.addEventListener("click", ({ target }) => {
      const tick = target.closest(".ytick");
      if (tick) location.assign(studentUrl(tick.__data__.x));
    });
  },

  history(element, data) {
    const traces = data.lines.map((line, index) => ({
      x: data.x, y: line.y, name: short(line.name), mode: "lines+markers", marker: { size: 4 },
      visible: index === 0 || "legendonly",
      line: index === 0 ? { color: theme("accent"), width: 3 } : { width: 1.5 },
    }));
    return draw(element, traces, {
      height: 280,
      showlegend: traces.length > 1 && element.clientWidth > 450,
      xaxis: axis(data.is_timed ? { type: "date" } : { title: { text: "Submissions so far" } }),
      yaxis: axis(),
    });
  },

  activity(element, weeks) {
    const bars = (name, count, marker) => ({ type: "bar", name, x: weeks.map((week) => week.week), y: weeks.map(count), marker });
    return draw(
      element,
      [
        bars("Accepted", (week) => week.accepted, { color: theme("accent") }),
        bars("Not accepted", (week) => week.sent - week.accepted, { color: theme("line"), line: { color: theme("muted"), width: 0.5 } }),
      ],
      { height: 300, barmode: "stack", hovermode: "x", showlegend: true, legend: { orientation: "h", y: 1.12, traceorder: "normal" }, xaxis: axis({ type: "date", showgrid: false }), yaxis: axis() },
    );
  },

  spread(element, bars) {
    return draw(
      element,
      [{ type: "bar", x: bars.map((bar) => bar.score), y: bars.map((bar) => bar.students), marker: { color: theme("accent") }, hovertemplate: "%{y} students solve %{x}<extra></extra>" }],
      { height: 260, xaxis: axis({ title: { text: "Problems solved" }, dtick: 1 }), yaxis: axis({ title: { text: "Students" } }) },
    );
  },

  calibration(element, bins) {
    // Wilson's interval, which stays honest for small counts and shares near 0 or 1.
    const bound = ({ observed: p, count: n }, side) =>
      (p + 1.92 / n + side * 1.96 * Math.sqrt((p * (1 - p)) / n + 0.96 / n ** 2)) / (1 + 3.84 / n);
    const share = (text) => axis({ title: { text }, range: [-0.03, 1.03], tickformat: ".0%" });
    return draw(
      element,
      [
        { x: [0, 1], y: [0, 1], mode: "lines", line: { dash: "dot", color: theme("muted"), width: 1 }, hoverinfo: "skip" },
        {
          x: bins.map((bin) => bin.predicted), y: bins.map((bin) => bin.observed), customdata: bins.map((bin) => bin.count),
          mode: "markers", marker: { size: 9, color: theme("accent") },
          error_y: {
            array: bins.map((bin) => bound(bin, 1) - bin.observed),
            arrayminus: bins.map((bin) => bin.observed - bound(bin, -1)),
            color: theme("accent"), thickness: 1,
          },
          hovertemplate: "Predicted %{x}, happened %{y}<br>%{customdata:,} outcomes<extra></extra>",
        },
      ],
      { height: 340, xaxis: share("Predicted chance"), yaxis: share("How often it happened") },
    );
  },

  async map(element, data) {
    await draw(
      element,
      [{
        x: data.x, y: data.y, mode: "markers", hoverinfo: "text",
        hovertext: data.name.map((name, i) => `${plain(name)}<br>Difficulty ${data.difficulty[i]}<br>${plain(data.skills[i])}`),
        marker: {
          size: data.x.length > 500 ? 6 : 12, color: data.difficulty, colorscale: "Viridis", reversescale: true,
          line: { width: 0.5, color: theme("muted") }, colorbar: { title: { text: "Difficulty" }, thickness: 12, outlinewidth: 0 },
        },
      }],
      { height: 620, xaxis: { visible: false }, yaxis: { visible: false } },
    );
    element.on("plotly_click", ({ points }) => location.assign(`${element.dataset.url}${data.id[points[0].pointIndex]}/`));
  },
};

for (const element of document.querySelectorAll("[data-chart]")) {
  CHARTS[element.dataset.chart](element, JSON.parse(document.getElementById(element.dataset.source).textContent));
}

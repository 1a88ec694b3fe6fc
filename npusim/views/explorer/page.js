// Plotly draws and moves the axes. After each move, this gives it only what is in view, and in no more detail
// than can be seen, so the cost of a frame does not grow with the launch. Users' text never reaches Plotly,
// which would read it as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const plot = byId("plot");
const MARGIN = { l: 130, r: 16, t: 84, b: 8 };
const MOST_SHAPES = 9000, MOST_IN_A_LANE = 900, MOST_ARROWS = 300;
const DENSE = 32; // more lanes than this are thin, with a label for each core
const HALF = 0.34, STALL_HALF = 0.13, CORE_GAP = 0.6;

let range = data.window;
let lanes = []; // those shown, from the top

// The first index at which a rising column is over a value.
function firstOver(column, value) {
  let low = 0, high = column.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (column[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Copies overlap, so ends do not rise. `reach` is the latest end so far, and `busy` the time covered so far.
function indexed(rows) {
  if (!rows.reach) {
    rows.reach = new Float64Array(rows.end.length);
    rows.busy = new Float64Array(rows.end.length);
    let reach = 0, busy = 0;
    rows.end.forEach((end, row) => {
      busy += Math.max(end - Math.max(rows.start[row], reach), 0);
      rows.reach[row] = reach = Math.max(reach, end);
      rows.busy[row] = busy;
    });
  }
  return rows;
}

function between(rows, from, to) {
  return [firstOver(indexed(rows).reach, from), firstOver(rows.start, to)];
}

function busyUntil(rows, time) {
  const row = firstOver(rows.start, time) - 1;
  return row < 0 ? 0 : rows.busy[row] - Math.max(rows.reach[row] - time, 0);
}

function covering(rows, time, slack) {
  const [first, last] = between(rows, time - slack, time + slack);
  let near = -1;
  for (let row = first; row < last; row++) {
    if (rows.start[row] <= time && time <= rows.end[row]) return row;
    if (near < 0 && rows.end[row] >= time - slack) near = row;
  }
  return near;
}

function chooseLanes(coresOf) {
  lanes = [];
  let y = 0;
  data.runs.forEach((run, number) => {
    for (const core of coresOf(run).filter((core) => core in run.cores)) {
      run.cores[core].forEach((lane, pipe) => {
        if (!run.absent[core][pipe]) lanes.push({ ...lane, run, number, core, pipe, y: y++ });
      });
      y += CORE_GAP;
    }
  });
}

function trace(name, style) {
  return { name, x: [], y: [], type: "scatter", mode: "lines", hoverinfo: "skip", ...style };
}

function fill(name, colour, style = {}) {
  return trace(name, { fill: "toself", fillcolor: colour, line: { width: 0, simplify: false }, ...style });
}

// The boxes of a lane make one outline, joined along their tops, as Plotly is slow with many outlines.
function box(into, left, right, y, half) {
  if (into.y.length && into.y.at(-1) !== y - half) {
    into.x.push(null);
    into.y.push(null);
  }
  into.x.push(left, right, right, left, left);
  into.y.push(y - half, y - half, y + half, y + half, y - half);
}

function drawShares(into, lane, from, to, bins) {
  const floor = lane.y + HALF;
  [from, to] = [Math.max(from, lane.work.start[0]), Math.min(to, lane.work.reach.at(-1))];
  const step = (to - from) / bins;
  into.x.push(from);
  into.y.push(floor);
  for (let bin = 0; bin < bins; bin++) {
    const left = from + bin * step;
    const top = floor - (2 * HALF * (busyUntil(lane.work, left + step) - busyUntil(lane.work, left))) / step;
    into.x.push(left, left + step);
    into.y.push(top, top);
  }
  into.x.push(to, from, null);
  into.y.push(floor, floor, null);
}

// Where copies overlap, the earlier one is drawn.
function drawBars(traces, { work, y }, from, to, pixel) {
  const [first, last] = between(work, from, to);
  for (let row = first; row < last; row++) {
    const start = Math.max(work.start[row], work.reach[row - 1] ?? 0, from), tile = work.tile[row];
    const end = Math.min(work.end[row] - (work.end[row] - start > 4 * pixel ? pixel : 0), to);
    if (end <= start) continue;
    box(tile < 0 ? traces.other : traces.tiles[tile % traces.tiles.length], start, end, y, HALF);
    if (work.memory[row] > pixel) box(traces.pale, Math.max(work.end[row] - work.memory[row], start), end, y, HALF);
  }
}

function drawStalls(traces, lane, from, to, pixel) {
  const { stalls, run, y } = lane, [first, last] = between(stalls, from, to);
  for (let row = first; row < last; row++) {
    const start = stalls.start[row], end = stalls.end[row], source = stalls.source[row];
    if (end - start < pixel / 2) continue;
    box(traces.stalls, Math.max(start, from), Math.min(end, to), y, STALL_HALF);
    const isFlag = !run.operations[stalls.operation[row]][0].endsWith("queue full");
    if (!isFlag || end - start < 10 * pixel || end > to || traces.arrows.x.length >= 6 * MOST_ARROWS) continue;
    const sender = lanes.find((each) => each.run === run && each.core * run.pipes.length + each.pipe === source);
    if (sender && sender !== lane && byId("arrows").checked && lanes.length <= DENSE) {
      const down = Math.sign(y - sender.y);
      const tip = y - down * STALL_HALF, back = tip - down * 0.15;
      traces.arrows.x.push(stalls.sent[row], end, end - 3 * pixel, end + 3 * pixel, end, null);
      traces.arrows.y.push(sender.y + down * HALF, tip, back, back, tip, null);
    }
  }
}

function drawPath(into, { path, y }, from, to, pixel) {
  const [first, last] = between(path, from, to);
  for (let row = first; row < last; row++) {
    const start = Math.max(path.start[row], from);
    while (row + 1 < last && path.start[row + 1] - path.end[row] < pixel) row++;
    box(into, start, Math.min(path.end[row], to), y + HALF + 0.1, lanes.length > DENSE ? 0.1 : 0.04);
  }
}

function layout() {
  const dense = lanes.length > DENSE, bottom = (lanes.at(-1)?.y ?? 0) + 0.6;
  const labelled = lanes.filter((lane) => !dense || !lane.pipe);
  const letter = (lane) => (data.runs.length > 1 ? `${String.fromCharCode(65 + lane.number)}: ` : "");
  const label = (lane) => `${letter(lane)}core ${lane.core}${dense ? "" : ` ${lane.run.pipes[lane.pipe]}`}`;
  const ends = data.runs.flatMap((run) => {
    const own = lanes.filter((lane) => lane.run === run), line = { width: 1, dash: "dash" };
    if (!own.length) return [];
    const down = { y0: own[0].y - 0.5, y1: own.at(-1).y + 0.5 };
    const skipped = { ...down, fillcolor: "#f1f1f1", line: { width: 0 } };
    const fits = (x0, x1) => x1 - x0 > 0.12 * (range[1] - range[0]);
    const named = (x0, x1) => ({ x0, x1, label: { text: fits(x0, x1) ? "skipped: steady" : "" } });
    return [
      ...run.skipped.map(([x0, x1]) => ({ type: "rect", ...named(x0, x1), ...skipped })),
      { type: "line", x0: run.duration, x1: run.duration, ...down, line },
    ];
  });
  const height = MARGIN.t + MARGIN.b + (bottom + 0.6) * (dense ? 8 : lanes.length > 12 ? 24 : 44);
  const ticks = { tickvals: labelled.map((lane) => lane.y), ticktext: labelled.map(label) };
  return {
    height,
    margin: { ...MARGIN, autoexpand: false },
    dragmode: plot.layout?.dragmode ?? "pan",
    hovermode: false,
    shapes: ends,
    font: { family: "system-ui, sans-serif", color: data.colours.ink },
    legend: { orientation: "h", x: 0, y: 1, yref: "container", yanchor: "top", itemclick: false, itemdoubleclick: false },
    xaxis: { range: [...range], side: "top", title: { text: "Time since launch (µs), simulated", standoff: 4 }, zeroline: false },
    yaxis: { range: [bottom, -0.6], fixedrange: true, showgrid: false, zeroline: false, ...ticks },
  };
}

function draw() {
  const { tiles, work, path, ink } = data.colours, hidden = { showlegend: false };
  const traces = {
    stalls: fill("stall", "#d4d4d4"),
    shares: fill("busy share", "#8a84b5"),
    other: fill("work on no tile", work),
    tiles: tiles.map((colour) => fill("tile", colour, hidden)),
    pale: fill("memory", "rgba(255,255,255,0.6)", hidden),
    path: fill("critical path", path),
    arrows: trace("flag", { line: { width: 1, color: ink, simplify: false } }),
  };
  const length = range[1] - range[0], pixel = length / (plot.clientWidth - MARGIN.l - MARGIN.r);
  const from = range[0] - length / 2, to = range[1] + length / 2; // so that a drag has something to reveal
  const most = Math.min(Math.ceil(MOST_SHAPES / lanes.length), MOST_IN_A_LANE);
  for (const lane of lanes) {
    const [first, last] = between(lane.work, from, to);
    // A bin holds many bars, or it would beat against them.
    if (last - first > most) drawShares(traces.shares, lane, from, to, Math.ceil(Math.min(most, (last - first) / 12)));
    else drawBars(traces, lane, from, to, pixel);
    if (last - first <= most) drawStalls(traces, lane, from, to, pixel);
    if (byId("path").checked) drawPath(traces.path, lane, from, to, last - first > most ? 4 * pixel : pixel);
  }
  const drawn = Object.values(traces).flat().filter((each) => each.x.length);
  const buttons = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "toImage"]];
  const config = { scrollZoom: true, doubleClick: false, responsive: true, displaylogo: false, modeBarButtons: buttons };
  return Plotly.react(plot, drawn, layout(), config);
}

function duration(us) {
  return us < 1 ? `${+(us * 1000).toFixed(1)} ns` : `${+us.toFixed(3)} µs`;
}

function describe(lane, time, slack) {
  const exact = covering(lane.work, time, 0), stall = exact < 0 ? covering(lane.stalls, time, 0) : -1;
  const rows = stall < 0 ? lane.work : lane.stalls, row = stall < 0 ? covering(lane.work, time, slack) : stall;
  if (row < 0) return "";
  const [name, bytes, line] = lane.run.operations[rows.operation[row]], pipes = lane.run.pipes;
  const start = rows.start[row], end = rows.end[row], source = rows.source?.[row];
  return [
    `${name}${rows.tile?.[row] >= 0 ? `, tile ${rows.tile[row]}` : ""} (core ${lane.core}, ${pipes[lane.pipe]})`,
    `${duration(end - start)}, from ${start.toFixed(3)} to ${end.toFixed(3)} µs`,
    bytes !== null && `${bytes.toLocaleString("en")} bytes`,
    rows.queued && `waited ${duration(rows.queued[row])} after dispatch, and ${duration(rows.memory[row])} for memory`,
    rows.source && `released by ${pipes[source % pipes.length]} of core ${Math.floor(source / pipes.length)}`,
    stall < 0 && covering(lane.path, Math.min(Math.max(time, start), end), 0) >= 0 && "on the critical path",
    line,
  ].filter(Boolean).join("\n");
}

function hover(event) {
  const frame = plot.getBoundingClientRect(), tip = byId("tip"), [bottom, top] = plot.layout.yaxis.range;
  const width = frame.width - MARGIN.l - MARGIN.r, across = (event.clientX - frame.left - MARGIN.l) / width;
  const down = (event.clientY - frame.top - MARGIN.t) / (plot.layout.height - MARGIN.t - MARGIN.b);
  const lane = lanes.find((each) => Math.abs(each.y - top - down * (bottom - top)) <= 0.5);
  const length = range[1] - range[0], isInside = lane && across >= 0 && across <= 1 && !event.buttons;
  tip.textContent = isInside ? describe(lane, range[0] + across * length, (2 * length) / width) : "";
  tip.hidden = !tip.textContent;
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
  const fitsBelow = event.clientY + 18 + tip.offsetHeight < innerHeight;
  tip.style.top = `${Math.max(event.clientY + (fitsBelow ? 18 : -10 - tip.offsetHeight), 0)}px`;
}

function typedCores() {
  const held = [...new Set(data.runs.flatMap((run) => Object.keys(run.cores).map(Number)))];
  const parts = byId("cores").value.replace(/\s*-\s*/g, "-").split(/[\s,;，]+/).filter(Boolean);
  const spans = parts.map((part) => /^(\d+)(?:-(\d+))?$/.exec(part));
  const cores = held.filter((core) => spans.some((span) => span && core >= span[1] && core <= (span[2] ?? span[1])));
  const isGood = spans.every(Boolean) && (cores.length || !parts.length);
  byId("problem").textContent = isGood ? "" : `Write cores like 0, 4-7. The last is ${Math.max(...held)}.`;
  if (isGood) chooseLanes((run) => (parts.length ? cores.sort((a, b) => a - b) : run.first));
}

function allCores() {
  byId("cores").value = `0-${Math.max(1, ...data.runs.map((run) => run.launched)) - 1}`;
}

data.runs.forEach((run, number) => {
  const held = Object.keys(run.cores).length;
  byId("runs").appendChild(document.createElement("p")).textContent = [
    (data.runs.length > 1 ? `${String.fromCharCode(65 + number)}: ` : "") + run.title,
    run.launched ? `${run.launched} ${run.launched > 1 ? "cores" : "core"}` : "nothing is launched",
    held < run.launched && `this page has room for ${held} of them`,
    run.skipped.length && "to see into a skipped stretch, ask for a window in it",
    run.partial && "it holds only the window that was asked for",
  ].filter(Boolean).join("; ");
});
if (data.allCores) allCores();
else if (data.runs.length === 1 && data.runs[0].launched) byId("cores").value = data.runs[0].first.join(", ");
typedCores();
byId("cores").onchange = () => (typedCores(), draw());
byId("all").onclick = () => (allCores(), typedCores(), draw());
byId("whole").onclick = () => ((range = data.whole), draw());
byId("arrows").onchange = byId("path").onchange = draw;
draw().then(() => {
  plot.on("plotly_relayout", () => {
    range = [...plot.layout.xaxis.range];
    draw();
  });
  plot.onmousemove = hover;
  plot.onmouseleave = () => (byId("tip").hidden = true);
});

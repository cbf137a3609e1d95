// A chart of series over time. One cursor, moved by the pointer or the arrow keys, reads all the charts at once.

import { h } from './dom.js';
import { clock } from './format.js';
import { name } from './parts.js';
import * as scale from './scale.js';

const colours = 6;
const round = (x) => Math.round(10 * x) / 10;

/** The box inside a drawing's axes, and its ticks and grid for a vertical axis. */
export function frame(width, height, axis, format, top = 10) {
  const labels = axis.ticks.map(format);
  const left = 12 + 6.8 * Math.max(...labels.map((label) => label.length));
  const [right, bottom] = [width - 6, height - 22];
  const y = (value) => round(bottom - axis.share(value) * (bottom - top));
  const grid = axis.ticks.map((tick, i) => [
    h('line', { class: 'grid', x1: left, x2: right, y1: y(tick), y2: y(tick) }),
    h('text', { class: 'tick', x: left - 8, y: y(tick) + 4, 'text-anchor': 'end' }, labels[i]),
  ]);
  return { left, right, top, bottom, y, x: (share) => round(left + share * (right - left)), grid: h('g', { key: 'grid' }, grid) };
}

/** A label under the horizontal axis, which stays inside the drawing. */
export function bottomTick(box, x, label) {
  const inside = Math.min(x, box.right + 6 - 3.4 * label.length);
  return [
    h('line', { class: 'grid', x1: x, x2: x, y1: box.bottom, y2: box.bottom + 4 }),
    h('text', { class: 'tick', x: inside, y: box.bottom + 17, 'text-anchor': 'middle' }, label),
  ];
}

/** The last value that was measured, or null. */
const latest = (values) => values.findLast((value) => value !== null) ?? null;

/**
 * Draws `series`, each {name, values} with a value or null for each of the state's times, and `marks`, each
 * {time, label, tone}. With `sparse`, values are joined over the nulls between them, and the axis need not reach 0.
 */
export function chart(state, view, { label, series, format, marks = [], height = 150, sparse = false }) {
  const { times, from } = state.history;
  const axis = scale.linear(series.flatMap((s) => s.values), !sparse);
  const box = frame(view.width, height, axis, format, marks.length > 0 ? 24 : 10);
  const clockAxis = scale.time(from, Math.max(state.time, from + 30000), (box.right - box.left) / 80);
  const x = (time) => box.x(clockAxis.share(time));
  const at = times.indexOf(view.choices.get('cursor'));
  const reading = ({ values }) => {
    const upTo = at < 0 ? values : values.slice(0, at + 1);
    return format(sparse ? latest(upTo) : upTo.at(-1));
  };
  const lines = series.map((s, i) => {
    const runs = runsOf(s.values, sparse).map((run) => run.map((j) => [x(times[j]), box.y(s.values[j])]));
    const outline = (run) => `M${run.join('L')}h0`; // a lone point is drawn as a round cap
    const fill = (run) => `${outline(run)}V${box.bottom}H${run[0][0]}Z`;
    return h('g', { key: s.name, class: `series${i % colours}` },
      !sparse && series.length === 1 && h('path', { key: 'area', class: 'area', d: runs.map(fill).join('') }),
      h('path', { class: 'line', d: runs.map(outline).join('') }),
      runs.length > 0 && h('circle', { cx: runs.at(-1).at(-1)[0], cy: runs.at(-1).at(-1)[1], r: 2.5 }));
  });
  const summary = series.map((s) => `${s.name} ${reading(s)}`).join(', ');
  return [
    h('svg', { class: 'chart', width: view.width, height, role: 'img', 'aria-label': `${label} over time: ${summary}`, ...cursorControls(times, x, at, view) },
      box.grid,
      h('g', { key: 'times' }, clockAxis.ticks.map((t) => bottomTick(box, x(t), clock(t).slice(0, clockAxis.step < 60000 ? 8 : 5)))),
      h('g', { key: 'marks' }, drawMarks(marks.filter((mark) => mark.time >= from), x, box)),
      lines,
      at >= 0 && h('line', { class: 'cursor', x1: x(times[at]), x2: x(times[at]), y1: box.top, y2: box.bottom })),
    h('ul', { key: 'legend', class: 'legend' },
      series.map((s, i) => h('li', { key: s.name, class: `series${i % colours}` }, name(s.name, 24), ' ', h('b', null, reading(s)))),
      at >= 0 && h('li', { key: 'when', class: 'when' }, `at ${clock(times[at])}`)),
  ];
}

/** Splits the indexes of the finite values into unbroken runs. */
function runsOf(values, sparse) {
  const runs = [[]];
  values.forEach((value, i) => {
    if (Number.isFinite(value)) runs.at(-1).push(i);
    else if (!sparse || value !== null) runs.push([]);
  });
  return runs.filter((run) => run.length > 0);
}

/** Every mark gets its line. Where labels would collide, the later in the list is kept. */
function drawMarks(marks, x, box) {
  const taken = [];
  return marks.toReversed().map(({ time, label, tone }) => {
    const half = 3.4 * label.length;
    const centre = Math.max(box.left + half, Math.min(x(time), box.right - half));
    const fits = taken.every((other) => Math.abs(other.centre - centre) > other.half + half + 6);
    if (fits) taken.push({ centre, half });
    return h('g', { class: `mark ${tone}` },
      h('title', null, `${label} at ${clock(time)}`),
      h('line', { x1: x(time), x2: x(time), y1: box.top - 6, y2: box.bottom }),
      fits && h('text', { x: centre, y: box.top - 11, 'text-anchor': 'middle' }, label));
  });
}

function cursorControls(times, x, at, view) {
  const moveTo = (time) => time === view.choices.get('cursor') || view.choose('cursor', time);
  const last = times.length - 1;
  return {
    tabindex: 0,
    onpointermove(event) {
      const distance = (time) => Math.abs(x(time) - (event.clientX - event.currentTarget.getBoundingClientRect().left));
      moveTo(times.reduce((a, b) => (distance(b) < distance(a) ? b : a), times[0]));
    },
    onpointerleave: () => moveTo(undefined),
    onblur: () => moveTo(undefined),
    onkeydown(event) {
      const next = { ArrowLeft: at < 0 ? last : Math.max(0, at - 1), ArrowRight: at < 0 ? last : Math.min(last, at + 1), Escape: -1 }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      moveTo(times[next]);
    },
  };
}

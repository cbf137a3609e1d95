// The distribution of a model's latest scores.

import { bottomTick, frame } from './chart.js';
import { h } from './dom.js';
import { count, counted, decimal, percent } from './format.js';
import { nodesWith, sum, versionName } from './job.js';
import { choice, empty, heading, name, table } from './parts.js';
import * as scale from './scale.js';

const height = 200;
// Where one bin has more than this share, as with rare events, a linear axis would hide all the others.
const dominant = 0.5;

export function scores(state, view) {
  const scorers = nodesWith(state, 'scoring');
  const scored = scorers.flatMap((node) => node.scoring.models.filter((m) => m.scores && sum(m.scores.bins) > 0).map((model) => ({ node, model })));
  const [chosen, menu] = choice(view, 'Model', scored, ({ node, model }) => (scorers.length > 1 ? `${node.name}, ${model.role}` : model.role));
  if (!chosen) return [heading('Scores'), empty(scorers.length > 0 ? 'No prediction has been made yet.' : 'This job has no score node.')];
  const { measure, bins, quantiles, classes } = chosen.model.scores;
  const shares = bins.map((rows) => rows / sum(bins));
  const logarithmic = Math.max(...shares) > dominant;
  const axis = logarithmic ? scale.logarithmic(shares) : scale.linear(shares, true);
  return [
    heading('Scores', `Share of the last ${counted(sum(bins), 'row')}${logarithmic ? ', log scale' : ''}`, menu),
    histogram(chosen.model.scores, shares, axis, view.width),
    h('ul', { class: 'legend' }, quantiles.map((q) => h('li', { class: 'when' }, `p${decimal(100 * q.share)} `, h('b', null, brief(q.score))))),
    h('p', { class: 'note aside' }, `${measure[0].toUpperCase()}${measure.slice(1)}, now from ${versionName(state, chosen.model.version)} (${chosen.model.role})`),
    classes.length > 0 && h('details', null,
      h('summary', null, 'By likeliest class'),
      table('Classes', ['Class', '#Rows so far'], classes.map((c) => ({ key: c.name, cells: [name(c.name), count(c.rows)] })))),
  ];
}

const brief = (x) => decimal(Number.isFinite(x) ? Number(x.toPrecision(Math.abs(x) < 1 ? 2 : 4)) : x);

function histogram({ measure, low, high, bins }, shares, axis, width) {
  const box = frame(width, height, axis, percent);
  const valueAt = (share) => low * (1 - share) + high * share;
  const bars = shares.map((share, i) => {
    const [from, to] = [i / bins.length, (i + 1) / bins.length];
    const top = Math.min(box.y(share), box.bottom - (share > 0 ? 1 : 0));
    return h('rect', { class: 'bar', x: box.x(from), y: top, width: Math.max(0.5, box.x(to) - box.x(from) - 1), height: box.bottom - top },
      h('title', null, `${decimal(valueAt(from))} to ${decimal(valueAt(to))}: ${counted(bins[i], 'row')}, ${percent(share)}`));
  });
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => bottomTick(box, box.x(share), brief(valueAt(share))));
  return h('svg', { class: 'chart', width, height, role: 'img', 'aria-label': `Histogram of ${measure}, from ${decimal(low)} to ${decimal(high)}` },
    box.grid, h('g', null, bars), h('g', null, ticks));
}

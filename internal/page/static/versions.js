// What a train node decided at each checkpoint, and the folds on which it did.

import { h } from './dom.js';
import { clip, count, counted, measure, moment } from './format.js';
import { nodesWith, sum } from './job.js';
import { badge, choice, empty, heading, name, table } from './parts.js';

const tones = { promoted: 'good', awaiting_approval: 'warn', blocked: 'warn', rolled_back: 'bad' };

export function versions(state, view) {
  const [node, menu] = choice(view, 'Train node', nodesWith(state, 'training'), (n) => n.name);
  if (!node) return [heading('Training'), empty('This job has no train node.')];
  const { checkpoints, leads, rows, window_rows: windowRows } = node.training;
  const note = leads ? `${counted(rows, 'labelled row')}, ${count(windowRows)} in the window` : 'Another copy of the job trains';
  if (checkpoints.length === 0) return [heading('Training', note, menu), empty('No version has been published yet.')];
  const shown = checkpoints.find((c) => c.number === view.choices.get('version')) ?? checkpoints.at(-1);
  const button = (c) =>
    h('button', { key: c.number, type: 'button', 'aria-pressed': String(c === shown), onclick: () => view.choose('version', c === checkpoints.at(-1) ? undefined : c.number) },
      h('b', null, `v${c.number}`), badge(tones[c.status] ?? 'plain', c.status.replace('_', ' ')), h('span', { class: 'note' }, moment(c.time, state.time)));
  return [
    heading('Training', note, menu),
    h('div', { class: 'versions' },
      h('div', { class: 'scroller list', role: 'group', 'aria-label': 'Versions' }, checkpoints.toReversed().map(button)),
      h('div', { class: 'decision' }, decision(shown, view))),
  ];
}

function decision(checkpoint, view) {
  const { number, version, reason, folds } = checkpoint;
  const metrics = [...new Set(folds.flatMap((fold) => Object.keys(fold.metrics)))];
  // The reason names the metric that decided.
  metrics.sort((a, b) => reason.includes(b) - reason.includes(a));
  const [metric, menu] = choice(view, 'Metric of the folds', metrics, (m) => m);
  return [
    h('div', { class: 'heading' }, h('h3', null, `Version ${number}`), h('code', { class: 'note' }, version), menu),
    h('p', null, h('bdi', null, clip(reason, 500))),
    folds.length > 0 ? foldTable(checkpoint, metric) : empty('No folds were run for this version.'),
    folds.filter((fold) => fold.error).map((fold) => h('p', { class: 'bad' }, name(fold.candidate), `, fold ${fold.fold}: `, name(fold.error, 500))),
  ];
}

/** A row for each candidate. One that failed or was dropped early has no mean, as it would not compare with the others. */
function foldTable({ folds, candidate: best }, metric) {
  const numbers = [...new Set(folds.map((fold) => fold.fold))].sort((a, b) => a - b);
  const rows = [...new Set(folds.map((fold) => fold.candidate))].map((candidate) => {
    const own = numbers.map((number) => folds.find((fold) => fold.candidate === candidate && fold.fold === number));
    const values = own.map((fold) => fold?.metrics[metric]);
    const finite = values.filter(Number.isFinite);
    const mean = own.every((fold) => fold && !fold.error) && finite.length > 0 ? sum(finite) / finite.length : null;
    const dropped = own.includes(undefined) && !own.some((fold) => fold?.error);
    const cells = own.map((fold, i) => (fold?.error ? badge('bad', 'failed') : measure(values[i])));
    return { key: candidate, class: candidate === best && 'best', cells: [[name(candidate), candidate === best && badge('plain', 'best')], ...cells, dropped ? h('span', { class: 'note' }, 'dropped') : measure(mean)] };
  });
  const sizes = numbers.map((number) => count(folds.find((fold) => fold.fold === number).validation_rows));
  const titles = [clip(metric ?? 'Candidate', 30), ...numbers.map((number) => `#Fold ${number}`), '#Mean'];
  return table('Folds', titles, [...rows, { class: 'note', cells: ['rows validated on', ...sizes, ''] }]);
}

// The top of the page: one verdict, what needs attention, and the main figures.

import { h } from './dom.js';
import { age, clip, compact, count, counted, seconds } from './format.js';
import { nodesWith, sum, versionName } from './job.js';
import { badge, name } from './parts.js';

const mostConcerns = 8;
const levels = [['plain', 'Note'], ['warn', 'Warning'], ['bad', 'Fault']];
const phases = {
  starting: { tone: 'plain', words: 'Starting' },
  restarting: { tone: 'warn', words: 'Restarting' },
  draining: { tone: 'plain', words: 'Stopping' },
  ended: { tone: 'plain', words: 'Ended' },
  failed: { tone: 'bad', words: 'Failed' },
};

export function verdict(state) {
  const gravest = state.concerns[0]?.level ?? 0;
  if (state.phase !== 'running') return phases[state.phase];
  return [{ tone: 'good', words: 'Running well' }, { tone: 'warn', words: 'Running, with warnings' }, { tone: 'bad', words: 'In trouble' }][gravest];
}

export function status(state, view) {
  const { tone, words } = view.lost ? { tone: 'plain', words: 'Unknown' } : verdict(state);
  const facts = [
    `Up ${age(state.time - state.started)}`,
    state.workers > 0 && counted(state.workers, 'worker'),
    state.checkpoints.last ? `checkpoint ${age(state.time - state.checkpoints.last)} ago` : 'no checkpoint yet',
    state.restarts > 0 && counted(state.restarts, 'restart'),
  ];
  const item = ({ level, node, text, panel }) =>
    h('li', { key: `${panel} ${node}` }, badge(...levels[level]), h('a', { href: `#${panel}` }, node && [name(node), ': '], clip(text, 300)));
  const more = state.concerns.length - mostConcerns;
  return h('div', { class: `verdict ${tone}` },
    h('div', null, h('h2', null, h('span', { role: 'status' }, words)), h('p', { class: 'note' }, facts.filter(Boolean).join(' · '))),
    h('ul', null, state.concerns.slice(0, mostConcerns).map(item), more > 0 && h('li', { class: 'note' }, `and ${more} more`)));
}

const figure = (title, value, unit, note) =>
  h('div', { class: 'card' }, h('dt', null, title), h('dd', null, h('b', null, value), ' ', unit), h('dd', { class: 'note' }, note));

export function figures(state) {
  const ofSources = (list) => list.filter((_, i) => state.nodes[i].role === 'source');
  const partitions = nodesWith(state, 'source').flatMap((node) => node.source.partitions);
  const lag = partitions.length > 0 ? sum(partitions.map((p) => p.lag)) : null;
  const [read, rejected] = [sum(ofSources(state.nodes).map((n) => n.rows_in)), sum(state.nodes.map((n) => n.rejected))];
  const lastLetter = state.dead_letters.at(-1);
  return h('dl', null,
    figure('Reading', compact(sum(ofSources(state.rates.nodes).map((r) => r.in))), 'rows/s', `${count(read)} so far`),
    figure('Lag', compact(lag), lag !== null && 'messages', lag === null ? 'no partitions' : `in ${counted(partitions.length, 'partition')}`),
    figure('Latency, p99', ...withUnit(seconds(state.rates.latency)), state.rates.latency === null ? 'no rows lately' : 'over the last 10 s'),
    figure('Rejected', compact(rejected), rejected === 1 ? 'record' : 'records', lastLetter ? `last ${age(state.time - lastLetter.time)} ago` : 'so far'),
    model(state));
}

function withUnit(text) {
  const [value, unit] = text.split(' ');
  return [value, unit];
}

function model(state) {
  const [node, ...others] = nodesWith(state, 'scoring');
  const serving = node?.scoring.models[0];
  if (!serving?.version) return figure('Model', '–', '', node ? 'none serves yet' : 'no score node');
  const made = serving.created ? `${age(state.time - serving.created)} old` : `loaded ${age(state.time - serving.loaded)} ago`;
  return figure(others.length > 0 ? ['Model of ', name(node.name, 16)] : 'Model', versionName(state, serving.version), '', made);
}

// Polls the job once a second, and redraws each panel from the answer.

import { fetchState, setToken } from './connection.js';
import { h, holdsSelection, patch, visible } from './dom.js';
import { drift } from './drift.js';
import { lag, latency, throughput } from './flow.js';
import { clip, clock } from './format.js';
import { graph } from './graph.js';
import { nodesWith } from './job.js';
import { nodes } from './nodes.js';
import { quality } from './quality.js';
import { rejected } from './rejected.js';
import { scores } from './scores.js';
import { figures, status, verdict } from './status.js';
import { versions } from './versions.js';

const refreshEvery = 1000;

// Each takes the state and the view, and returns the content of the section of its name.
const panels = { status, figures, graph, quality, scores, throughput, lag, latency, versions, drift, rejected, nodes };

const element = (id) => document.getElementById(id);
const main = document.querySelector('main');

let state, failure, heardAt, timer;
let latestRequest = 0;
let paused = false;

// What the reader has chosen or points at, by name.
const choices = new Map();

function choose(name, value) {
  choices.set(name, value);
  draw();
}

function draw() {
  const name = clip(state?.job || 'Windrow', 60);
  const notice = paused ? 'Paused' : failure && 'Connection lost';
  document.title = visible([notice || (state && verdict(state).words), name].filter(Boolean).join(' · '));
  document.body.className = failure ? 'lost' : '';
  const asOf = state ? `The page shows the job as it was at ${clock(heardAt)}. ` : '';
  patch(element('connection'), notice && h('p', null, h('strong', null, `${notice}. `), paused ? asOf : `${failure} ${asOf}Trying again…`));
  element('controls').hidden = main.hidden = !state;
  if (!state) return;
  patch(element('job'), name);
  patch(element('span'), state.spans.map((span) => h('option', { value: span }, span)));
  main.classList.toggle('unmonitored', nodesWith(state, 'monitoring').length === 0);
  // Until the job has its nodes, a panel could not tell what it lacks from what is yet to come.
  for (const id of Object.keys(panels)) element(id).hidden = id !== 'status' && state.nodes.length === 0;
  const sections = Object.keys(panels).map(element).filter((section) => !section.hidden);
  const widths = sections.map(innerWidthOf); // all before any change, as each would force a layout
  sections.forEach((section, i) => {
    const held = section.hasChildNodes() && holdsSelection(section);
    section.classList.toggle('held', held);
    if (!held) patch(section, panels[section.id](state, { width: widths[i], lost: Boolean(failure), choices, choose }));
  });
}

function innerWidthOf(section) {
  return section.clientWidth - 2 * parseFloat(getComputedStyle(section).paddingLeft);
}

function askForToken(refused) {
  state = undefined;
  patch(element('refusal'), refused && 'The job refused that token.');
  element('unlock').hidden = false;
  element('token').focus();
}

async function refresh() {
  const request = ++latestRequest;
  clearTimeout(timer);
  const answer = await fetchState(element('span').value);
  if (request !== latestRequest) return;
  failure = answer.failure;
  if (answer.locked) askForToken(answer.refused);
  else if (!document.hidden) timer = setTimeout(refresh, refreshEvery);
  else timer = setTimeout(refresh, 10 * refreshEvery); // only the tab's title shows
  if (answer.state) [state, heardAt, element('unlock').hidden] = [answer.state, Date.now(), true];
  draw();
}

function setPaused(now) {
  paused = now;
  element('pause').setAttribute('aria-pressed', paused);
  if (!paused) return refresh();
  latestRequest++;
  clearTimeout(timer);
  draw();
}

element('pause').onclick = () => setPaused(!paused);
element('span').onchange = () => setPaused(false);
element('unlock').onsubmit = (event) => {
  event.preventDefault();
  setToken(element('token').value);
  element('token').value = '';
  setPaused(false);
};
document.addEventListener('visibilitychange', () => document.hidden || paused || refresh());
document.addEventListener('selectionchange', () => getSelection().isCollapsed && main.querySelector('.held') && draw());
addEventListener('resize', draw);
refresh();

// The pieces that panels share.

import { h } from './dom.js';
import { clip } from './format.js';

export const heading = (title, note, ...controls) =>
  h('div', { key: 'heading', class: 'heading' }, h('h2', null, title), note && h('p', { class: 'note' }, note), controls);

export const empty = (...words) => h('p', { key: 'empty', class: 'empty' }, words);

/** A text of the user's, cut to a length. It cannot change the direction of the words around it. */
export const name = (text, length = 40) => h('bdi', { title: clip(text, length) !== text && text }, clip(text, length));

/** A word for a condition, so that colour is never the only sign of it. The tone is good, warn, bad or plain. */
export const badge = (tone, words) => h('span', { class: `badge ${tone}` }, words);

/** A box that scrolls by itself, also from the keyboard. */
export const scroller = (label, content, kind = '') =>
  h('div', { key: label, class: `scroller ${kind}`, tabindex: 0, role: 'group', 'aria-label': label }, content);

/** A table whose columns are named by `titles`. Those of numbers start with "#", and the rest are text. */
export function table(label, titles, rows) {
  const align = (i) => titles[i].startsWith('#') && 'number';
  const head = h('tr', null, titles.map((title, i) => h('th', { scope: 'col', class: align(i) }, title.replace(/^#/, ''))));
  const body = rows.map(({ cells, ...attributes }) => h('tr', attributes, cells.map((cell, i) => h('td', { class: align(i) }, cell))));
  return scroller(label, h('table', null, h('thead', null, head), h('tbody', null, body)));
}

/** Returns the option that the reader chose, or else the first, and a menu if there is more than one. */
export function choice(view, label, options, wordsFor) {
  const chosen = options.find((option) => wordsFor(option) === view.choices.get(label)) ?? options[0];
  const onchange = (event) => view.choose(label, wordsFor(options[event.target.selectedIndex]));
  const items = options.map((option) => h('option', { key: wordsFor(option), selected: option === chosen && '' }, clip(wordsFor(option), 36)));
  return [chosen, options.length > 1 && h('select', { 'aria-label': label, onchange }, items)];
}

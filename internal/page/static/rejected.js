// The latest records that could not be read, the newest first.

import { h } from './dom.js';
import { count, counted, moment } from './format.js';
import { sum } from './job.js';
import { empty, heading, name, table } from './parts.js';

const placeOf = ({ line, partition, offset }) => (line > 0 ? `line ${line}` : `partition ${partition}, offset ${offset}`);

export function rejected(state) {
  const letters = state.dead_letters;
  if (letters.length === 0) return [heading('Dead letters'), empty('No record has been rejected.')];
  const rows = letters.toReversed().map((letter) => ({
    key: `${letter.time} ${letter.source} ${letter.stream} ${placeOf(letter)}`,
    cells: [
      moment(letter.time, state.time),
      [name(letter.stream || letter.source, 30), h('div', { class: 'note' }, placeOf(letter))],
      h('div', { class: 'prose' }, name(letter.cause, 400)),
      h('div', { class: 'prose' },
        h('code', null, letter.value),
        letter.cut && h('span', { class: 'note' }, ` … of ${counted(letter.size, 'byte')}`),
        letter.size === 0 && h('span', { class: 'note' }, 'empty'),
        letter.key && h('div', { class: 'note' }, 'key ', h('code', null, letter.key))),
    ],
  }));
  const total = Math.max(letters.length, sum(state.nodes.map((node) => node.rejected)));
  return [
    heading('Dead letters', total > letters.length ? `The last ${letters.length} of ${count(total)} rejected records` : counted(total, 'rejected record')),
    table('Dead letters', ['Time', 'Place', 'Cause', 'Record'], rows),
  ];
}

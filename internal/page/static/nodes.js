// Every node's counts. It is also the graph for those who cannot see it.

import { h } from './dom.js';
import { count, percent, rate } from './format.js';
import { badge, heading, name, table } from './parts.js';

export function nodes(state) {
  const rows = state.nodes.map((node, i) => {
    const inputs = state.edges.flatMap((edge, e) =>
      (edge.to === node.name ? h('div', null, name(edge.output ? `${edge.from}.${edge.output}` : edge.from, 30), ' ', h('span', { class: 'note' }, rate(state.rates.edges[e]))) : []));
    const counts = [node.rows_in, node.rows_out, node.rejected].map(count);
    return { key: node.name, cells: [h('b', null, name(node.name, 30)), node.kind, inputs, ...counts, percent(Math.round(1000 * state.rates.nodes[i].busy) / 1000), notes(node)] };
  });
  return [
    heading('Nodes', "Rows so far, and each node's share of the workers' time"),
    table('Nodes', ['Node', 'Kind', 'Reads', '#In', '#Out', '#Rejected', '#Busy', 'Notes'], rows),
  ];
}

function notes(node) {
  return h('div', { class: 'prose' },
    node.failures > 0 && h('div', null, badge('bad', `failed ×${count(node.failures)}`)),
    node.waits.map((wait) => h('div', null, badge('warn', 'not ready'), ' ', name(wait, 300))),
    node.bad_values.map((values) => h('div', null, values.column && [name(values.column), ': '], `${count(values.count)} `, name(values.cause, 200))),
    node.discarded > 0 && h('div', null, `${count(node.discarded)} went to outputs that nothing reads`),
    h('div', { class: 'note' }, name(node.detail, 200)));
}

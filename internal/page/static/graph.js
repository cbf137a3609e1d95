// The job's graph, with the rate of rows on each edge. It runs left to right where that fits, and otherwise downwards.

import { h, visible } from './dom.js';
import { clip, count, counted, percent, rate } from './format.js';
import { layOut } from './layout.js';
import { heading, scroller } from './parts.js';

const margin = 4;
const nodeHeight = 46;
const label = { width: 58, height: 20 };
const outputHeight = 14;
// A drawing shrinks this far to fit, and beyond that it scrolls.
const leastScale = 0.78;

const shortName = (text, length) => clip(visible(text).replace(/\s/g, ' '), length);
const outputOf = (edge) => (edge.dead_letters ? 'rejected' : shortName(edge.output || edge.input, 11));

function arrange(job, down) {
  const longest = Math.max(...job.nodes.map((n) => Math.max(shortName(n.name, 20).length * 8, n.kind.length * 6.4 + 34)));
  const node = { width: Math.max(124, longest + 26), height: nodeHeight };
  const turn = ({ width, height }) => (down ? { along: height, across: width } : { along: width, across: height });
  const sizeOf = (edge) => (outputOf(edge) ? { width: 76, height: label.height + outputHeight } : label);
  const gap = down ? { along: 16, across: 12 } : { along: 22, across: 14 };
  const layout = layOut(job.nodes.length, job.edges, { node: turn(node), label: (edge) => turn(sizeOf(edge)), gap });
  const point = (along, across) => (down ? [across, along] : [along, across]).map((v) => Math.round(v) + margin);
  const [width, height] = point(layout.along + margin, layout.across + margin);
  return { ...layout, node, point, width, height };
}

let cached = {};

/** The graph of a running job does not change, so it is laid out once. */
function arrangement(job, width) {
  const shape = JSON.stringify([job.nodes.map((n) => [n.name, n.kind]), job.edges.map((e) => [e.from, e.to, outputOf(e)])]);
  if (cached.shape !== shape) cached = { shape, right: arrange(job, false), down: arrange(job, true) };
  const { right, down } = cached;
  return right.width * leastScale <= width || right.width <= down.width ? right : down;
}

/** The nodes and edges with their rates, and with indexes for an edge's ends. Those at the node `pointed` at stand out. */
function graphOf({ nodes, edges, rates }, pointed) {
  const index = (name) => nodes.findIndex((node) => node.name === name);
  return {
    nodes: nodes.map((node, i) => ({ ...node, busy: rates.nodes[i].busy, troubled: node.waits.length > 0 })),
    edges: edges.map((edge, i) => ({
      ...edge, from: index(edge.from), to: index(edge.to), rate: rates.edges[i], pointed: [edge.from, edge.to].includes(pointed),
    })),
  };
}

export function graph(state, view) {
  const job = graphOf(state, view.choices.get('node'));
  const drawing = arrangement(job, view.width);
  const scale = Math.max(leastScale, Math.min(1, view.width / drawing.width));
  const size = { width: Math.floor(drawing.width * scale), height: Math.ceil(drawing.height * scale), viewBox: `0 0 ${drawing.width} ${drawing.height}` };
  const fastest = Math.max(1, ...job.edges.map((edge) => edge.rate));
  return [
    heading('Graph', `${job.nodes.length} nodes, with their share of the workers' time, and rows a second between them`),
    scroller('Graph', h('svg', { class: 'graph', role: 'img', 'aria-label': 'The table of nodes has the same figures.', ...size },
      job.edges.map((edge, i) => drawEdge(edge, drawing.routes[i], drawing, fastest)),
      job.edges.map((edge, i) => drawLabel(job, edge, drawing.routes[i][1], drawing)),
      job.nodes.map((node, i) => drawNode(node, drawing.nodes[i], drawing, view))), 'tall'),
  ];
}

const toneOf = (edge) => `${edge.rate > 0 ? 'flowing' : 'idle'}${edge.dead_letters ? ' dead' : ''}${edge.pointed ? ' pointed' : ''}`;

/** An edge is straight within a layer, and bends only in the gaps, where nothing else is. */
function drawEdge(edge, route, { point }, fastest) {
  const arrow = 6;
  let path = '';
  route.slice(1).forEach((box, i) => {
    const last = route[i];
    const [start, end] = [last.along + last.depth / 2, box.along - box.depth / 2 - (box === route.at(-1) ? arrow : 0)];
    const middle = (start + end) / 2;
    path += `${i ? 'L' : 'M'}${point(start, last.across)}C${point(middle, last.across)} ${point(middle, box.across)} ${point(end, box.across)}`;
  });
  const { along, depth, across } = route.at(-1);
  const tip = along - depth / 2;
  return h('g', { class: `edge ${toneOf(edge)}` },
    h('path', { class: 'wire', d: path, 'stroke-width': (1.2 + 1.3 * Math.sqrt(edge.rate / fastest)).toFixed(1) }),
    h('path', { class: 'arrow', d: `M${point(tip, across)}L${point(tip - arrow - 1, across - 4)} ${point(tip - arrow - 1, across + 4)}Z` }));
}

function drawLabel(job, edge, box, { point }) {
  const output = outputOf(edge);
  const [width, height] = output ? [76, label.height + outputHeight] : [label.width, label.height];
  return h('g', { class: `label ${toneOf(edge)}`, transform: `translate(${point(box.along, box.across)})` },
    h('title', null, `${job.nodes[edge.from].name} to ${job.nodes[edge.to].name}: ${counted(edge.rows, 'row')} so far`),
    h('rect', { x: -width / 2, y: -height / 2, width, height, rx: 10 }),
    output && h('text', { key: 'output', class: 'output', y: -3 }, output),
    h('text', { y: output ? 11 : 4 }, rate(edge.rate)));
}

function drawNode(node, box, { point, node: { width, height } }, view) {
  const [x, y] = point(box.along, box.across);
  const pointing = { onpointerenter: () => view.choose('node', node.name), onpointerleave: () => view.choose('node', undefined) };
  return h('g', { class: `node ${node.role}${node.troubled ? ' troubled' : ''}`, transform: `translate(${x - width / 2} ${y - height / 2})`, ...pointing },
    h('title', null, `${node.name}\n${count(node.rows_in)} in, ${count(node.rows_out)} out, ${count(node.rejected)} rejected\n${node.detail}`),
    h('rect', { width, height, rx: 8 }),
    // An inner svg clips a name whose letters are wider than usual.
    h('svg', { x: 12, width: width - 18, height },
      h('text', { class: 'name', y: 20 }, shortName(node.name, 20)),
      h('text', { class: 'kind', y: 36 }, node.troubled ? 'not ready' : node.kind)),
    node.busy >= 0.01 && h('text', { class: 'kind', x: width - 9, y: 36, 'text-anchor': 'end' }, percent(Math.round(100 * node.busy) / 100)));
}

// A layered drawing of a job's graph, after Sugiyama: rank the nodes, order each layer to avoid crossings, then straighten.
// Nodes take the even layers. An edge has a box in each layer that it crosses, and its label in one of them,
// so no label can cover a node or another label.

const sweeps = 6;
const starts = 24;

/**
 * Places `count` nodes and their edges, each {from, to}. Sizes are {along, across} the flow: `sizes.node`,
 * `sizes.label(edge)` and `sizes.gap`. Every box of the result has its centre and its size in the same terms.
 */
export function layOut(count, edges, sizes) {
  const layers = [];
  const add = (layer, size) => {
    const box = { size, before: [], after: [] };
    (layers[layer] ??= []).push(box);
    return box;
  };
  const ranks = rank(count, edges);
  const nodes = ranks.map((r) => add(2 * r, sizes.node));
  const routes = edges.map((edge) => {
    const boxes = [nodes[edge.from]];
    for (let layer = 2 * ranks[edge.from] + 1; layer < 2 * ranks[edge.to]; layer++) {
      boxes.push(add(layer, boxes.length === 1 ? sizes.label(edge) : { along: 0, across: 0 }));
    }
    boxes.push(nodes[edge.to]);
    boxes.slice(1).forEach((box, i) => {
      box.before.push(boxes[i]);
      boxes[i].after.push(box);
    });
    return boxes;
  });
  order(layers);
  return { nodes, routes, across: spread(layers, sizes.gap.across), along: stack(layers, sizes.gap.along) };
}

/** Ranks each node after its inputs, and a source just before its first reader. */
function rank(count, edges) {
  const ranks = new Array(count).fill(0);
  for (let pass = 0; pass < count; pass++) {
    for (const { from, to } of edges) ranks[to] = Math.max(ranks[to], ranks[from] + 1);
  }
  return ranks.map((r, node) => {
    const readers = edges.filter((edge) => edge.from === node).map((edge) => ranks[edge.to]);
    return r === 0 && readers.length > 0 ? Math.min(...readers) - 1 : r;
  });
}

function mean(boxes, field, otherwise) {
  return boxes.length > 0 ? boxes.reduce((sum, box) => sum + box[field], 0) / boxes.length : otherwise;
}

/** Visits the layers back and forth, each with the side that was visited before it. */
function sweep(layers, visit) {
  for (let i = 0; i < sweeps; i++) {
    for (const layer of i % 2 ? layers.toReversed() : layers) visit(layer, i % 2 ? 'after' : 'before');
  }
}

/**
 * Sorts each layer by where its neighbours are. That can settle on a poor order, so it starts again from shuffled ones,
 * which are the same each time, and keeps the order with the fewest crossings.
 */
function order(layers) {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647);
  const sortBy = (layer, wish) => {
    layer.forEach((box, i) => (box.place = wish(box, i)));
    layer.sort((a, b) => a.place - b.place).forEach((box, i) => (box.place = (i + 0.5) / layer.length));
  };
  let best = { crossings: Infinity };
  for (let start = 0; start < starts && best.crossings > 0; start++) {
    for (const layer of layers) sortBy(layer, start === 0 ? (_, i) => i : random);
    sweep(layers, (layer, side) => sortBy(layer, (box) => mean(box[side], 'place', box.place)));
    const found = crossings(layers);
    if (found < best.crossings) best = { crossings: found, layers: layers.map((layer) => [...layer]) };
  }
  layers.splice(0, layers.length, ...best.layers);
}

function crossings(layers) {
  let total = 0;
  for (const layer of layers) {
    const links = layer.flatMap((box) => box.after.map((next) => [box.place, next.place]));
    for (const [a, b] of links) total += links.filter(([c, d]) => a < c && b > d).length;
  }
  return total;
}

const breadthOf = (layer, gap) => layer.reduce((sum, box) => sum + gap + box.size.across, -gap);

/** Moves each box towards its neighbours, within the breadth of the fullest layer, which it returns. */
function spread(layers, gap) {
  const breadth = Math.max(...layers.map((layer) => breadthOf(layer, gap)));
  const move = (layer, wish) => pack(layer, layer.map(wish), gap, breadth);
  for (const layer of layers) move(layer, () => breadth / 2);
  sweep(layers, (layer, side) => move(layer, (box) => mean(box[side], 'across', box.across)));
  // A last pass puts each label level with the end at which edges have the most room.
  const roomyEnd = (box) => (box.before[0].after.length > 1 ? box.after : box.before);
  layers.forEach((layer, i) => move(layer, (box) => mean(i % 2 ? roomyEnd(box) : box.before, 'across', box.across)));
  return breadth;
}

/** Puts boxes as near to their wishes as their order and sizes allow: those that would overlap move as one block. */
function pack(layer, wishes, gap, breadth) {
  const offsets = [];
  const blocks = [];
  layer.forEach((box, i) => {
    offsets[i] = i === 0 ? box.size.across / 2 : offsets[i - 1] + gap + (layer[i - 1].size.across + box.size.across) / 2;
    let block = { first: i, count: 1, sum: wishes[i] - offsets[i] };
    while (blocks.length > 0 && blocks.at(-1).sum / blocks.at(-1).count > block.sum / block.count) {
      const last = blocks.pop();
      block = { first: last.first, count: last.count + block.count, sum: last.sum + block.sum };
    }
    blocks.push(block);
  });
  for (const { first, count, sum } of blocks) {
    const shift = Math.max(0, Math.min(sum / count, breadth - breadthOf(layer, gap)));
    for (let i = first; i < first + count; i++) layer[i].across = shift + offsets[i];
  }
}

/** Sets the layers one after another, and returns the length of the drawing. */
function stack(layers, gap) {
  let end = 0;
  layers.forEach((layer, i) => {
    // Edges that go far sideways get a wider gap, or they would run together.
    const sideways = Math.max(0, ...layer.flatMap((box) => box.before.map((last) => Math.abs(last.across - box.across))));
    if (i > 0) end += gap + Math.min(2.5 * gap, sideways / 10);
    const depth = Math.max(...layer.map((box) => box.size.along));
    for (const box of layer) Object.assign(box, { along: end + depth / 2, depth });
    end += depth;
  });
  return end;
}

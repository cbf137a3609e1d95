// Elements as plain values, and the patch that brings the document into line with them.
// Every string enters the document here, as a text node or an attribute, and never as markup.

const svgTags = new Set(['svg', 'g', 'path', 'rect', 'circle', 'line', 'text', 'tspan', 'title']);

// Controls, and characters that are invisible or reorder their neighbours.
const deceptive = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Spells out the characters that could make a text look like another. */
export function visible(text) {
  return String(text).replace(deceptive, (c) => (c === '\n' || c === '\t' ? c : `\\u{${c.codePointAt(0).toString(16)}}`));
}

/** Describes an element. The attribute `key` tells it from its siblings, and those that start with "on" are handlers. */
export function h(tag, attributes, ...children) {
  return { tag, attributes: attributes ?? {}, children };
}

const lastDescription = new WeakMap();
const isAbsent = (value) => value === undefined || value === null || value === false;

/** Changes only what differs, so that focus, scrolling and open details outlive a refresh. */
export function patch(parent, ...children) {
  const wanted = children.flat(Infinity).filter((child) => !isAbsent(child) && child !== '');
  const keys = keysOf(wanted);
  const keep = new Set(keys);
  const existing = new Map();
  for (const node of [...parent.childNodes]) {
    const key = lastDescription.get(node)?.key;
    if (keep.has(key)) existing.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  wanted.forEach((child, i) => {
    const node = existing.get(keys[i]) ?? create(child);
    update(node, child);
    lastDescription.set(node, { key: keys[i], attributes: child.attributes });
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  });
}

function keysOf(children) {
  const counts = new Map();
  return children.map((child) => {
    const name = `${child.tag} ${child.attributes?.key}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return `${counts.get(name)} ${name}`;
  });
}

function create({ tag }) {
  if (!tag) return document.createTextNode('');
  return svgTags.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
}

function update(node, child) {
  if (!child.tag) {
    const text = visible(child);
    if (node.data !== text) node.data = text;
    return;
  }
  const before = lastDescription.get(node)?.attributes ?? {};
  for (const name of Object.keys({ ...before, ...child.attributes })) {
    const value = child.attributes[name];
    if (name === 'key' || value === before[name]) continue;
    if (name.startsWith('on')) node[name] = value;
    else if (isAbsent(value)) node.removeAttribute(name);
    else node.setAttribute(name, visible(value));
  }
  patch(node, child.children);
}

/** Reports whether the reader has selected text in an element. */
export function holdsSelection(element) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(element, true);
}

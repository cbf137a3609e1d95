// How far each feature has moved from training, the furthest first.

import { h } from './dom.js';
import { measure } from './format.js';
import { nodesWith, versionName } from './job.js';
import { badge, choice, empty, heading, name, scroller } from './parts.js';

// By the usual rule of thumb an index of 0.25 is a large shift, so that small ones get short bars.
const leastFullBar = 0.25;

export function drift(state, view) {
  const monitors = nodesWith(state, 'monitoring');
  const [node, menu] = choice(view, 'Monitor of features', monitors.filter((n) => n.monitoring.drift.length > 0), (n) => n.name);
  if (!node) {
    return [heading('Feature drift'), empty(monitors.length > 0 ? 'No feature has been compared with training yet.' : 'Drift needs a monitor node.')];
  }
  const features = node.monitoring.drift;
  const fullBar = Math.max(leastFullBar, ...features.map((f) => f.psi).filter(Number.isFinite));
  const item = ({ feature, psi, drifted, detail }) =>
    h('li', { key: feature, class: drifted && 'drifted', title: !drifted && detail },
      h('span', null, name(feature, 60)),
      h('svg', { height: 8, 'aria-hidden': 'true' },
        h('rect', { class: 'track', width: '100%', height: 8, rx: 4 }),
        h('rect', { class: 'bar', width: `${100 * (Number.isFinite(psi) ? Math.max(0.01, psi / fullBar) : 1)}%`, height: 8, rx: 4 })),
      h('span', { class: 'number' }, measure(psi)),
      drifted && h('p', { class: 'note' }, badge('warn', 'drifted'), ' ', name(detail, 200)));
  return [
    heading('Feature drift', `Stability index (PSI) of ${versionName(state, features[0].version)}`, menu),
    scroller('Features', h('ul', { class: 'features' }, features.map(item))),
  ];
}

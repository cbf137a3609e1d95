// A monitor's metrics over time, with the changes of model marked.

import { chart } from './chart.js';
import { h } from './dom.js';
import { age, counted, decimal, measure } from './format.js';
import { nodesWith, numberOf, seriesOf, versionName } from './job.js';
import { choice, empty, heading, name } from './parts.js';

export function quality(state, view) {
  const monitors = nodesWith(state, 'monitoring');
  const measured = monitors.filter((node) => node.monitoring.quality.length > 0);
  const [node, nodeMenu] = choice(view, 'Monitor of quality', measured, (n) => n.name);
  if (!node) {
    return [heading('Quality'), empty(monitors.length > 0 ? 'No labelled rows have been measured yet.' : 'Quality needs a monitor node with a label.')];
  }
  const reports = node.monitoring.quality;
  const lines = seriesOf(state, 'quality').filter((s) => s.node === node.name);
  const [metric, metricMenu] = choice(view, 'Metric', [...new Set([...reports, ...lines].map((q) => q.metric))], (m) => m);
  const series = lines.filter((s) => s.metric === metric);
  const latest = reports.filter((q) => q.metric === metric).map((q) =>
    `${versionName(state, q.version)} (${q.role}) ${measure(q.value)} over ${counted(q.rows, 'row')}, ${age(state.time - q.time)} ago`);
  return [
    heading('Quality', [name(metric), ' on the latest labelled rows'], nodeMenu, metricMenu),
    series.length > 0
      ? chart(state, view, { label: metric, series, format: decimal, marks: marks(state), height: 200, sparse: true })
      : empty('Nothing was measured in this time.'),
    latest.length > 0 && h('p', { class: 'note aside' }, `Last report: ${latest.join('; ')}`),
  ];
}

/** A job that scores marks its swaps, and one that only trains its promotions. */
function marks(state) {
  const scorers = nodesWith(state, 'scoring');
  const swaps = scorers.flatMap((node) => node.scoring.swaps).filter((swap) => swap.role === 'serving' && swap.old && swap.new);
  const promotions = nodesWith(state, 'training').flatMap((node) => node.training.checkpoints).filter((c) => c.status === 'promoted');
  return [
    ...state.error_rises.map((time) => ({ time, label: 'error rose', tone: 'warn' })),
    ...(scorers.length > 0 ? swaps.map((swap) => markOf(state, swap)) : promotions.map((c) => ({ time: c.time, label: `▲ v${c.number}`, tone: 'good' }))),
  ];
}

function markOf(state, swap) {
  const number = numberOf(state, swap.new);
  const back = number > 0 && number < numberOf(state, swap.old);
  return { time: swap.time, label: `${back ? '▼ back to' : '▲'} ${versionName(state, swap.new)}`, tone: back ? 'bad' : 'good' };
}

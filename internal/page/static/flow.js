// How rows move: throughput, lag and latency.

import { chart } from './chart.js';
import { h } from './dom.js';
import { compact, count, seconds } from './format.js';
import { nodesWith, seriesOf } from './job.js';
import { choice, empty, heading, name, table } from './parts.js';

const mostPartitions = 50;

export function throughput(state, view) {
  const series = seriesOf(state, 'throughput');
  return [
    heading('Throughput', 'Rows read a second'),
    series.length > 0 ? chart(state, view, { label: 'Rows a second', series, format: compact }) : empty('Nothing has been measured yet.'),
  ];
}

export function lag(state, view) {
  const series = seriesOf(state, 'lag');
  const partitions = nodesWith(state, 'source').flatMap((node) => node.source.partitions).sort((a, b) => b.lag - a.lag);
  const rows = partitions.slice(0, mostPartitions).map((p) => ({ key: `${p.index} ${p.topic}`, cells: [name(p.topic, 24), p.index, count(p.lag)] }));
  return [
    heading('Lag', 'Messages not yet committed'),
    series.length > 0
      ? chart(state, view, { label: 'Lag in messages', series, format: compact })
      : empty('No lag to show: this process reads no Kafka partition.'),
    rows.length > 0 && h('details', null,
      h('summary', null, partitions.length > rows.length ? `The ${rows.length} partitions furthest behind` : 'By partition'),
      table('Partitions', ['Topic', '#Partition', '#Lag'], rows)),
  ];
}

const latencies = [
  { chart: 'latency', title: 'In the job', note: 'From batch to sinks' },
  { chart: 'age', title: 'End to end', note: 'From message time to sinks' },
];

export function latency(state, view) {
  const measured = latencies.filter((kind) => seriesOf(state, kind.chart).length > 0);
  const [kind, menu] = choice(view, 'Kind of latency', measured, (option) => option.title);
  if (!kind) return [heading('Latency'), empty('No row has passed through the job in this time.')];
  return [heading('Latency', kind.note, menu), chart(state, view, { label: 'Latency', series: seriesOf(state, kind.chart), format: seconds })];
}

// Look-ups in the state that several panels need.

/** The nodes that have a part, such as "scoring". */
export const nodesWith = (state, part) => state.nodes.filter((node) => node[part]);

export const seriesOf = (state, chart) => state.history.series.filter((series) => series.chart === chart);

export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** The store's number for a model_version, or 0 if it is not known. */
export function numberOf(state, version) {
  const trained = nodesWith(state, 'training').flatMap((node) => node.training.checkpoints).findLast((c) => c.version === version);
  const loaded = nodesWith(state, 'scoring').flatMap((node) => node.scoring.models).find((model) => model.version === version);
  return trained?.number ?? Number(loaded?.from.match(/@(\d+)$/)?.[1] ?? 0);
}

/** A model_version by its number in the store, if it has one. */
export function versionName(state, version) {
  const number = version && numberOf(state, version);
  return number ? `v${number}` : version || 'none';
}

// Axes: each maps a value to a share of its length, and has ticks at round values.

/** An axis that covers the values, and reaches down to 0 if `fromZero`. */
export function linear(values, fromZero) {
  // Quarters of the range keep the differences below from overflowing.
  const limit = Number.MAX_VALUE / 4;
  const finite = values.filter(Number.isFinite).map((v) => Math.max(-limit, Math.min(limit, v)));
  let low = finite.reduce((a, b) => Math.min(a, b), fromZero || finite.length === 0 ? 0 : Infinity);
  let high = finite.reduce((a, b) => Math.max(a, b), low);
  if (high - low <= Math.max(Math.abs(high) * 1e-3, 1e-300)) {
    const room = Math.abs(high) > 1e-290 ? Math.abs(high) / 20 : 1;
    [low, high] = [low === 0 ? 0 : low - room, high + room];
  }
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = power * [1, 2, 2.5, 5, 10].find((m) => m * power >= (high - low) / 4.001);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step),
    share: (v) => Math.max(0, Math.min(1, (v / step - first) / (last - first))),
  };
}

/** A logarithmic axis of shares, from below the least of them up to 1. */
export function logarithmic(shares) {
  const decades = Math.min(6, Math.max(1, Math.ceil(0.2 - Math.log10(Math.min(...shares.filter((s) => s > 0))))));
  return {
    ticks: Array.from({ length: decades + 1 }, (_, i) => 10 ** -i),
    share: (v) => Math.max(0, 1 + Math.log10(v) / decades),
  };
}

const timeSteps = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200].map((s) => 1000 * s);

/** An axis of times in milliseconds, with at most `most` ticks, at round local times. */
export function time(from, to, most) {
  const step = timeSteps.find((s) => (to - from) / s <= most) ?? timeSteps.at(-1);
  const zone = new Date(to).getTimezoneOffset() * 60000;
  const ticks = [];
  for (let t = Math.ceil((from - zone) / step) * step + zone; t <= to; t += step) ticks.push(t);
  return { ticks, step, share: (t) => (t - from) / (to - from) };
}

// Numbers and times in words. JSON has no NaN or infinity, so the server sends "NaN", "Inf" and "-Inf".

const none = '–';
const whole = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

/** Wraps a formatter of finite numbers, so that it also takes null and the server's three words. */
const orWord = (format) => (x) => {
  if (Number.isFinite(x)) return format(x);
  return { NaN: 'NaN', Inf: '∞', '-Inf': '−∞' }[x] ?? none;
};

const digits = (x, count) => Number(x.toPrecision(count));
const isExtreme = (x) => x !== 0 && (Math.abs(x) < 1e-4 || Math.abs(x) >= 1e9);

export const count = orWord((x) => whole.format(x));
export const compact = orWord((x) => short.format(x).replace('K', 'k'));
export const rate = orWord((x) => `${compact(x > 0 && x < 10 ? digits(x, 2) : x)}/s`);
export const decimal = orWord((x) => (isExtreme(x) ? digits(x, 3).toExponential() : String(digits(x, 4))));
export const percent = orWord((x) => `${digits(100 * x, x < 0.1 ? 2 : 3)}%`);

/** A metric, with a fixed number of places so that a column lines up. */
export const measure = orWord((x) => (isExtreme(x) || Math.abs(x) >= 1000 ? decimal(x) : x.toFixed(4)));

export const seconds = orWord((x) => {
  if (x === 0) return '0';
  if (x < 1e-3) return `${digits(x * 1e6, 3)} µs`;
  return x < 1 ? `${digits(x * 1e3, 3)} ms` : `${digits(x, 3)} s`;
});

export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;

/** A length of time in milliseconds, to its two largest units. */
export function age(ms) {
  const s = Math.max(0, Math.floor(ms / 1000));
  if (s < 60) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min`;
  if (s < 86400) return `${Math.floor(s / 3600)} h ${Math.floor(s / 60) % 60} min`;
  return `${Math.floor(s / 86400)} d ${Math.floor(s / 3600) % 24} h`;
}

export const clock = (ms) => new Date(ms).toTimeString().slice(0, 8);

/** A time of day, with its date unless that is the date of `now`. */
export function moment(ms, now) {
  const day = (t) => new Date(t).toLocaleDateString('sv-SE');
  return day(ms) === day(now) ? clock(ms) : `${day(ms)} ${clock(ms)}`;
}

export function clip(text, length) {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : text;
}

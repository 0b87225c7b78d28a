// Figures as people read them.

const grouped = new Intl.NumberFormat("en-US");
const threeDigits = new Intl.NumberFormat("en-US", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});
const timeUnits = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
];

export function count(value) {
  return grouped.format(value);
}

export function plural(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function time(ns) {
  // From 999.5 of a unit, three digits would round up to 1,000.
  const unit = timeUnits.find(([size]) => ns >= size * 0.9995);
  if (unit) return `${threeDigits.format(ns / unit[0])} ${unit[1]}`;
  return `${Number(ns.toFixed(ns < 10 ? 1 : 0))} ns`;
}

export function share(part, whole) {
  return whole > 0 ? part / whole : 0;
}

export function percent(part, whole) {
  const value = 100 * share(part, whole);
  return value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

export function signed(value, format) {
  if (value === 0) return "0";
  return `${value > 0 ? "+" : "−"}${format(Math.abs(value))}`;
}

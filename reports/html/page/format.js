// Figures as people read them. A half rounds up, as it does in the terminal (reports/text.cpp).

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
  if (ns < 10) return `${Number(ns.toFixed(1))} ns`;
  const whole = Math.round(ns);
  // There is no unit above seconds, so they keep all their digits.
  if (whole >= 999.5e9) return `${Math.round(whole / 1e9)} s`;
  // From 999.5 of a unit, three digits would round up to 1,000.
  const unit = timeUnits.find(([size]) => whole >= size * 0.9995);
  return unit ? `${threeDigits.format(whole / unit[0])} ${unit[1]}` : `${whole} ns`;
}

export function share(part, whole) {
  return whole > 0 ? part / whole : 0;
}

export function percent(part, whole) {
  const tenths = 1000 * share(part, whole);
  return tenths > 0 && tenths < 0.5 ? "<0.1%" : `${(Math.round(tenths) / 10).toFixed(1)}%`;
}

export function signed(value, format) {
  if (value === 0) return "0";
  return `${value > 0 ? "+" : "−"}${format(Math.abs(value))}`;
}

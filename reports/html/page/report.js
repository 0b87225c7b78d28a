// The profiles in this page, and the metric that the reader has chosen to see them by.

import { count, time } from "./format.js";
import { embedded, load, loadOutline } from "./model.js";
import { route } from "./route.js";

/** Whether the reader can fold libraries into their callers, and has done so. */
export const canShowMine = embedded.mine !== undefined;
export const wantsMine = () => canShowMine && route().params.mine !== undefined;
export const showsMine = wantsMine();

const scope = showsMine ? embedded.mine : embedded.whole;

export const profile = load(scope.profile);

/** The older profile of a comparison, or undefined. Matched functions point at each other. */
export const base = scope.base && loadOutline(scope.base);
for (const [oldId, newId] of scope.matches ?? []) {
  base.functions[oldId].successor = profile.functions[newId];
  profile.functions[newId].predecessor = base.functions[oldId];
}

/** How each language is written, from lineinfo/languages.hpp. */
export const languages = embedded.languages.map(([extensions, comment, keywords]) => ({
  extensions: extensions.split(" "),
  comment,
  keywords: keywords.split(" ").filter(Boolean),
}));

/** The tables of `opscope diff`, by the name of their metric. */
export const { difference } = scope;

export const specialisationLegend = embedded.specialisation_legend;

/** The rows of emitters/metrics.hpp. */
export const allMetrics = embedded.metrics.map((row) => ({
  ...row,
  format: row.isDuration ? time : count,
}));
export const byTime = allMetrics.find(({ name }) => name === "time");
export const byOps = allMetrics.find(({ name }) => name === "ops");

/** A run that was too short for any sample has no times, if there are op counts to show instead. */
export function measures({ measured, total }, { name, isDuration }) {
  return measured[name] && (!isDuration || total.ns > 0 || !measured.ops);
}

/** The metrics that the reader can choose from. */
export const metrics = allMetrics.filter(
  (by) => by.selectable && measures(profile, by) && profile.notable[by.name],
);

export function metric() {
  const wanted = route().params.metric ?? embedded.first_metric;
  return metrics.find(({ name }) => name === wanted) ?? metrics[0] ?? byTime;
}

/** Those that sites, lines and opcodes have: they may lack the times that functions have. */
export const siteMetrics = metrics.filter((by) => profile.measured.op_time || !by.usesClock);

export function siteMetric() {
  return siteMetrics.includes(metric()) ? metric() : byOps;
}

// The profiles in this page, and the measure that the reader has chosen to see them by.

import { count, time } from "./format.js";
import { load } from "./model.js";
import { route } from "./route.js";

const data = JSON.parse(document.getElementById("data").textContent);

export const profile = load(data.profile);

/** The older profile of a comparison, or undefined. Matched functions point at each other. */
export const base = data.base && load(data.base);
for (const [oldId, newId] of data.matches ?? []) {
  base.functions[oldId].successor = profile.functions[newId];
  profile.functions[newId].predecessor = base.functions[oldId];
}

/** How each language is written, from lineinfo/languages.hpp. */
export const languages = data.languages.map(([extensions, comment, keywords]) => ({
  extensions: extensions.split(" "),
  comment,
  keywords: keywords.split(" ").filter(Boolean),
}));

/** Why the times of the two do not compare; empty if they do. */
export const timeMismatch = data.time_mismatch;

export const byTime = { key: "ns", name: "time", label: "Time", format: time };
export const byOps = { key: "ops", name: "ops", label: "Ops", format: count };

export function measures({ measured, total }, { key }) {
  return key === "ops" ? measured.ops : measured.time && (total.ns > 0 || !measured.ops);
}

export const metrics = [byTime, byOps].filter((candidate) => measures(profile, candidate));

export function metric() {
  const wanted = route().params.metric ?? profile.ranked_by;
  return metrics.find(({ name }) => name === wanted) ?? metrics[0] ?? byTime;
}

export const sitesHaveTime = profile.measured.op_time && metrics.includes(byTime);

/** The measure for sites, lines and opcodes, which may lack the times that functions have. */
export function siteMetric() {
  return sitesHaveTime ? metric() : byOps;
}

/** Whether a time rests on too few samples to be believed. */
export function unsure(cost) {
  return profile.measured.samples && cost.ns > 0 && cost.samples < profile.enough_samples;
}

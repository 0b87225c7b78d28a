// Colours source a line at a time, so a wrong guess about a quote spoils no more than that line.

import { h } from "./dom.js";
import { languages } from "./report.js";

const longestColoured = 400;

// A script often has no extension to tell its language by, so every file gets all the keywords.
const keywords = new Set(languages.flatMap((language) => language.keywords));

function literal(text) {
  return text.replace(/\W/g, "\\$&");
}

function grammar(comment) {
  const string = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
  const keyword = String.raw`(?<![\w$@%.])(?:${[...keywords].map(literal).join("|")})\b`;
  return new RegExp(`((?<!\\S)${literal(comment)}.*)|(${string})|(${keyword})`, "g");
}

const defaultGrammar = grammar("#");
const grammars = new Map(
  languages.flatMap(({ extensions, comment }) => extensions.map((end) => [end, grammar(comment)])),
);

function grammarOf({ name }) {
  return grammars.get(name.slice(name.lastIndexOf("."))) ?? defaultGrammar;
}

export function highlighted(text, file) {
  if (text.length > longestColoured) return text;
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(grammarOf(file))) {
    const [token, comment, string] = match;
    const kind = (comment && "comment") || (string && "string") || "keyword";
    parts.push(text.slice(done, match.index), h(`span.${kind}`, {}, token));
    done = match.index + token.length;
  }
  return [parts, text.slice(done)];
}

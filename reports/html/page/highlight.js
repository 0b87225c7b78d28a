// Colours source a line at a time, so a wrong guess about a quote spoils no more than that line.

import { h } from "./dom.js";

const longestColoured = 400;
const keywords = `and break class continue def do elif else elseif elsif end eq except finally for
  foreach from function goto if import in lambda last local my ne next not or our package raise
  repeat return sub then try unless until use while with yield`.split(/\s+/);

function grammar(comment) {
  const string = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
  const keyword = String.raw`(?<![\w$@%.])(?:${keywords.join("|")})\b`;
  return new RegExp(`((?<!\\S)${comment}.*)|(${string})|(${keyword})`, "g");
}

const hashComments = grammar("#");
const dashComments = grammar("--");

export function highlighted(text, file) {
  if (text.length > longestColoured) return text;
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(file.name.endsWith(".lua") ? dashComments : hashComments)) {
    const [token, comment, string] = match;
    const kind = (comment && "comment") || (string && "string") || "keyword";
    parts.push(text.slice(done, match.index), h(`span.${kind}`, {}, token));
    done = match.index + token.length;
  }
  return [parts, text.slice(done)];
}

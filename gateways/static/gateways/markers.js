// The widget shows no citation markers: it lists the sources on a line under the reply.

const INDENTED_CODE = /^(?: {4}|\t)/;
// Code, which may still be open; an escaped character; or a number in brackets.
const PART = /(`+|~{3,})[^]*?(?:\1|$)|\\([\\`[\]])| ?\[([1-9]\d*)\]/g;

// Markdown that is still being written, as a visitor reads it. Only 1 to `sources` are markers.
export function withoutMarkers(text, sources) {
  if (INDENTED_CODE.test(text)) return text;
  return text.replace(PART, (part, _code, escaped, number) => escaped ?? (number <= sources ? "" : part));
}

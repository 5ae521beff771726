"""The functions that generated JavaScript calls. The readers do what `Feature.read` does."""

from dtree_rules.model.texts import RUNS

HELPERS = {
    "add": """
function add(scores, shares) {
  for (let i = 0; i < scores.length; i++) scores[i] += shares[i];
}
""",
    "softmax": """
function softmax(scores) {
  const highest = scores[winner(scores)];
  const powers = scores.map((score) => Math.exp(score - highest));
  const total = powers.reduce((sum, power) => sum + power);
  return powers.map((power) => power / total);
}
""",
    "winner": """
function winner(scores) {
  let best = 0;
  for (let i = 1; i < scores.length; i++) if (scores[i] > scores[best]) best = i;
  return best;
}
""",
    "flag": """
function flag(value, column) {
  const read = code(value, column);
  return read === 0 || read === 1 ? read === 1 : read;
}
""",
    "label": """
function label(value, column) {
  return typeof value === "string" ? value : code(value, column);
}
""",
    "code": """
/** A number, or from 2^53 on a BigInt, so that no two codes are taken for one. */
function code(value, column) {
  const read = number(value, column);
  if (Number.isNaN(read)) return null;
  return Number.isInteger(read) && !Number.isSafeInteger(read) ? BigInt(value) : read;
}
""",
    "number": """
function number(value, column) {
  return typeof value === "number" ? value : converted(value, column);
}
""",
    "converted": """
function converted(value, column) {
  if (typeof value === "boolean" || typeof value === "bigint") return Number(value);
  return missing(value, column, "a number") ?? NaN;
}
""",
    "date": r"""
/** A Date or ISO 8601 text, as seconds from 1970. Text without a zone is taken as UTC. */
function date(value, column) {
  if (value instanceof Date) return Math.floor(value.getTime() / 1000);
  const [, day, rest = "00:00"] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(value) ?? [];
  const midnight = new Date(`${day}T00:00Z`);
  const [seconds, offset] = clock(rest);
  if (day && midnight.toJSON()?.startsWith(day) && seconds >= 0) {
    return midnight / 1000 + seconds - offset;
  }
  return missing(value, column, "a date such as 2025-12-31") ?? NaN;
}
""",
    "time": """
/** ISO 8601 text, as seconds from midnight. */
function time(value, column) {
  return clock(value)[0] ?? missing(value, column, "a time such as 17:30") ?? NaN;
}
""",
    "clock": r"""
function clock(value) {
  const form = /^([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?(Z|[+-]\d\d(?::?\d\d)?)?$/;
  const [found, h, m, s = 0, zone = ""] = form.exec(value) ?? [];
  const [, sign, zoneH = 0, zoneM = 0] = /(.)(\d\d):?(\d\d)?/.exec(zone) ?? [];
  const offset = (sign === "-" ? -60 : 60) * (zoneH * 60 + Number(zoneM));
  return found ? [h * 3600 + m * 60 + Number(s), offset] : [];
}
""",
    "words": f"""
/** The text's words in lower case, with a space on each side. Empty if it is missing. */
function words(value, column) {{
  if (text(value, column) === null) return "";
  const runs = /{RUNS}/g;
  return ` ${{(value.match(runs) ?? []).join(" ").toLowerCase()}} `;
}}
""",
    "text": """
function text(value, column) {
  return typeof value === "string" ? value : missing(value, column, "text");
}
""",
    "missing": """
function missing(value, column, expected) {
  if (value === null || Number.isNaN(value)) return null;
  const given = typeof value === "string" ? JSON.stringify(value) : String(value);
  throw new TypeError(`${JSON.stringify(column)} must be ${expected} or null, not ${given}`);
}
""",
}
_WORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval
    export extends false finally for function if implements import in instanceof interface let new
    null package private protected public return static super switch this throw true try typeof
    undefined var void while with yield
    BigInt Date Infinity JSON Math NaN Number Object String TypeError
"""
RESERVED = frozenset([*_WORDS.split(), *HELPERS, "row", "scores"])

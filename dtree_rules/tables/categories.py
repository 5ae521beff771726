"""Which of a column's spellings are one category."""

from collections.abc import Collection, Iterable, Sequence
from unicodedata import normalize

from attrs import evolve

from dtree_rules.model.notation import Notation
from dtree_rules.model.schema import Name
from dtree_rules.notices import log
from dtree_rules.tables.columns import from_codes
from dtree_rules.tables.spellings import Spelt
from dtree_rules.tables.table import Column

_FEWEST_CODES = 20
_MOST_NOTICES = 3


def words(spelt: Spelt, caseless: bool | None, preferred: Sequence[str] = ()) -> Column:
    """Categories, in which spellings that differ only in case or spacing are one."""
    spellings = spelt.spellings
    caseless = not _case_has_meaning(spellings) if caseless is None else caseless
    notation = Notation(exact=not caseless)
    if not preferred and _are_plainly_apart(spellings):
        return evolve(from_codes(spelt.name, spellings, spelt.codes), notation=notation)
    key = folded if caseless else spaced
    keys = list(map(key, spellings))
    labels = _commonest(spelt, keys)
    if chosen := {key(label): label for label in preferred}:
        labels = list(map(chosen.get, keys, labels))
    pairs = (pair for pair in zip(spellings, labels, strict=True) if pair[0] != pair[1])
    aliases = tuple(sorted(pair for pair in pairs if pair[0] not in preferred))
    column = from_codes(spelt.name, labels, spelt.codes)
    return evolve(column, aliases=aliases, notation=notation)


def tell_of_spellings(columns: Iterable[Column], settled: Collection[Name]) -> None:
    """Say what was merged or kept apart, except where the caller chose that."""
    notices = []
    for column in (column for column in columns if column.name not in settled):
        name = column.name
        if merged := [pair for pair in column.aliases if pair[0].strip() != pair[1]]:
            examples = ", ".join(f"{alias!r} as {label!r}" for alias, label in merged[:3])
            more = f" and {len(merged) - 3:,} more" * bool(merged[3:])
            notices.append(f"In {name!r}, took {examples}{more}. See exact=[{name!r}].")
        elif column.notation and column.notation.exact and (twins := _twins(column)):
            notices.append(f"In {name!r}, kept {twins} apart. See caseless=[{name!r}].")
    for notice in notices[:_MOST_NOTICES]:
        log.warning("%s", notice)
    if rest := notices[_MOST_NOTICES:]:
        log.warning("Columns with such spellings besides: %d.", len(rest))


def spaced(spelling: str) -> str:
    """What is common to the spellings that look the same."""
    return normalize("NFC", " ".join(spelling.split()))


def folded(spelling: str) -> str:
    return spaced(spelling).casefold()


def _are_plainly_apart(spellings: Sequence[str]) -> bool:
    """Whether there is nothing to trim or merge, told at once for a million identifiers."""
    joined = f" {' '.join(spellings)} "
    is_tidy = joined.isascii() and joined.isprintable() and "  " not in joined
    return is_tidy and len(set(map(str.lower, spellings))) == len(spellings)


def _case_has_meaning(spellings: Collection[str]) -> bool:
    """It does in symbols (m and M, Aa and AA) and in random codes (xK3f)."""
    texts = sorted(map(str.strip, spellings))
    if all(len(text) <= 2 and text.lower() != "no" for text in texts):
        return True
    texts = texts[:: len(texts) // 1000 + 1]
    tails = (text[1:] for text in texts if text.isalnum())
    mixed = sum(tail not in (tail.lower(), tail.upper()) for tail in tails)
    return mixed >= max(_FEWEST_CODES, len(texts) / 4)


def _commonest(spelt: Spelt, keys: Sequence[str]) -> list[str]:
    """For each spelling, the commonest with its key, trimmed. Ties go by the alphabet."""
    texts = list(map(str.strip, spelt.spellings))
    if len(set(keys)) == len(keys):
        return texts
    counts = dict.fromkeys(texts, 0)
    for text, count in zip(texts, spelt.counts(), strict=True):
        counts[text] += count
    chosen: dict[str, str] = {}
    for key, text in zip(keys, texts, strict=True):
        rival = chosen.setdefault(key, text)
        if (-counts[text], text) < (-counts[rival], rival):
            chosen[key] = text
    return [chosen[key] for key in keys]


def _twins(column: Column) -> str | None:
    seen: dict[str, str] = {}
    for label in map(str, column.categories or ()):
        if (twin := seen.setdefault(label.casefold(), label)) != label:
            return f"{twin!r} and {label!r}"
    return None

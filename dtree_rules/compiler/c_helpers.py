"""The functions that generated C calls. Each takes the model's name as a prefix, in place of @."""

import re
from textwrap import fill

from dtree_rules.compiler.patterns import RANGES

HEADER = """\
// {title}

#ifndef {guard}
#define {guard}

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#if DBL_MANT_DIG != 53 || FLT_EVAL_METHOD == 2 || __FINITE_MATH_ONLY__
#error "These rules need IEEE doubles. Build without -ffast-math, and with SSE2 on 32-bit x86."
#endif

{body}

#endif
"""
_ENDS = [f"{{0x{ord(r[0]):X},0x{ord(r[-1]):X}}}" for r in re.findall(r".(?:-.)?", RANGES)]
_LETTERS = fill(", ".join(_ENDS), 84, initial_indent=" " * 8, subsequent_indent=" " * 8)

HELPERS = {
    "add": """
static inline void @add(double *scores, @shares shares) {
    for (int i = 0; i < @class_count; i++) scores[i] += shares.of[i];
}
""",
    "as_shares": """
static inline @shares @as_shares(const double *scores) {
    @shares shares;
    memcpy(shares.of, scores, sizeof shares.of);
    return shares;
}
""",
    "softmax": """
static inline @shares @softmax(const double *scores) {
    @shares shares;
    double highest = scores[@winner(scores)], total = 0.0;
    for (int i = 0; i < @class_count; i++) total += shares.of[i] = exp(scores[i] - highest);
    for (int i = 0; i < @class_count; i++) shares.of[i] /= total;
    return shares;
}
""",
    "winner": """
static inline int @winner(const double *scores) {
    int best = 0;
    for (int i = 1; i < @class_count; i++) {
        if (scores[i] > scores[best]) best = i;
    }
    return best;
}
""",
    "is": """
static inline bool @is(const char *text, const char *category) {
    return text != NULL && strcmp(text, category) == 0;
}
""",
    "contains": """
static inline bool @contains(const char *text, const char *word) {
    return text != NULL && strstr(text, word) != NULL;
}
""",
    "has_word": """
// Whether a whole run of letters fits a pattern such as "[Oo][Rr]".
static inline bool @has_word(const char *text, const char *word) {
    const char *rest = word; // NULL once the run has stopped fitting
    while (text != NULL) {
        long letter = @next(&text);
        if (@is_letter(letter)) {
            rest = rest != NULL ? @after(rest, letter) : NULL;
            continue;
        }
        if (rest != NULL && *rest == 0) return true;
        if (letter == 0) break;
        rest = word;
    }
    return false;
}
""",
    "after": """
// The rest of the pattern if the letter fits its start, and otherwise NULL.
static inline const char *@after(const char *pattern, long letter) {
    bool fits = false;
    if (*pattern != '[') return @next(&pattern) == letter ? pattern : NULL;
    while (*pattern != ']') fits |= @next(&pattern) == letter;
    return fits ? pattern + 1 : NULL;
}
""",
    "is_letter": f"""
static inline bool @is_letter(long code) {{
    static const long ranges[][2] = {{
{_LETTERS.replace(",0", ", 0")}
    }};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges && ranges[i][0] <= code; i++) {{
        if (code <= ranges[i][1]) return true;
    }}
    return false;
}}
""",
    "next": """
// Reads one character of UTF-8, or gives -1 for a broken one.
static inline long @next(const char **text) {
    long code = (unsigned char)*(*text)++;
    if (code < 0x80) return code;
    if (code < 0xC2) return -1;
    int more = code < 0xE0 ? 1 : code < 0xF0 ? 2 : 3;
    for (code &= 0x3F >> more; more > 0; more--) {
        if ((**text & 0xC0) != 0x80) return -1;
        code = code << 6 | (*(*text)++ & 0x3F);
    }
    return code;
}
""",
}
# The keywords of C and C++, the macros that compilers and common headers define, and what we call.
_WORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl complex
    concept const const_cast constexpr continue decltype default delete do double else enum errno
    explicit export extern false float for friend goto i386 if imaginary inline int linux long
    math_errhandling mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq
    private protected public register requires restrict return short signed sizeof static
    static_assert stderr stdin stdout struct switch template this thread_local throw true try
    typedef typeid typename typeof union unix unsigned using virtual void volatile while xor xor_eq
    exp isnan main memcpy strcmp strstr
"""
RESERVED = frozenset(_WORDS.split())

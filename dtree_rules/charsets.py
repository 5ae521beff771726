"""Which encoding some text was saved in."""

_ASCII_LOOKALIKES = ("hz", "utf-7")
"""Encodings for old mail, which would read plain text such as ~{ab~} as other scripts."""


def encoding_of(content: bytes) -> str | None:
    """None if it is not text."""
    import chardet

    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        prefer_superset=True,
        exclude_encodings=_ASCII_LOOKALIKES,
    )
    return found["encoding"]

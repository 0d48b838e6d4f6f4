"""How long to wait when nobody said."""

FIRST = 1.0
LONGEST = 300.0


def backoff(failures: int, jitter: float) -> float:
    """Return 1, 2, 4… seconds, stretched by up to a tenth by `jitter`, which is in [0, 1)."""
    return min(FIRST * 2.0 ** min(failures - 1, 16), LONGEST) * (1 + jitter / 10)

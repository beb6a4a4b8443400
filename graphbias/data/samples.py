"""A random sample of rows that pass by in chunks."""

import numpy as np
import pandas as pd


class Sample:
    """Up to ``size`` rows, in order. Each is as likely as any other, however they are chunked."""

    def __init__(self, size: int, seed: int = 0) -> None:
        self.seen = 0
        self._size, self._random = size, np.random.default_rng(seed)
        self._parts: list[pd.DataFrame] = []
        # Each row draws a lot, and the lowest lots win.
        self._lots, self._highest = np.zeros(0), 1.0

    def add(self, rows: pd.DataFrame, among: np.ndarray | None = None) -> None:
        """Offer the rows, or those that the mask ``among`` marks."""
        places = np.arange(len(rows)) if among is None else np.flatnonzero(among)
        lots = self._random.random(len(places))
        self.seen += len(places)
        self._parts.append(rows.take(places[lots <= self._highest]))
        self._lots = np.concatenate([self._lots, lots[lots <= self._highest]])
        if len(self._lots) > 2 * self._size:
            self._trim()

    def rows(self) -> pd.DataFrame:
        """At least one chunk must have been offered."""
        self._trim()
        return self._parts[0]

    def _trim(self) -> None:
        kept = np.sort(self._lots.argsort()[: self._size])
        self._parts, self._lots = [pd.concat(self._parts).take(kept)], self._lots[kept]
        if len(kept) == self._size:
            self._highest = self._lots.max()

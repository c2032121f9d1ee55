"""Synthetic shop visits, whose right answers are known."""

import numpy as np


class Shop:
    """Items in categories, with Zipf's popularity. A visit stays in one category, but for a fifth of its clicks."""

    def __init__(self, items: int = 3000, categories: int = 60, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        self._names = np.array([f"SKU-{number:05}" for number in self._random.permutation(items)])
        self._popularity = 1 / (np.arange(items) + items / 100) ** 0.8  # item 0 is the most popular
        self._category = np.arange(items) % categories
        self._count = categories

    @property
    def categories(self) -> dict[str, int]:
        """Each item's category."""
        return dict(zip(self._names.tolist(), self._category.tolist(), strict=True))

    def visits(self, count: int) -> list[str]:
        """A line of 3 to 12 clicks for each visit."""
        lengths = self._random.integers(3, 13, count)
        category = np.repeat(self._random.integers(self._count, size=count), lengths)
        clicks = self._draw(self._popularity, len(category))
        on_topic = self._random.random(len(category)) < 0.8
        for number in range(self._count):
            own = on_topic & (category == number)
            clicks[own] = self._draw(self._popularity * (self._category == number), own.sum())
        return [" ".join(visit) for visit in np.split(self._names[clicks], np.cumsum(lengths)[:-1])]

    def move(self, count: int) -> list[str]:
        """Put so many of the most popular items in other categories, and return them."""
        self._category[:count] = (self._category[:count] + self._random.integers(1, self._count, count)) % self._count
        return self._names[:count].tolist()

    def _draw(self, weights: np.ndarray, count: int) -> np.ndarray:
        return self._random.choice(len(weights), count, p=weights / weights.sum())

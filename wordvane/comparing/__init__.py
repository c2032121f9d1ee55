"""Two models side by side: rotating one into the other's space, and finding the words that moved."""

from wordvane.comparing.alignment import align
from wordvane.comparing.shifts import Comparison, WordShift, compare

__all__ = ["Comparison", "WordShift", "align", "compare"]

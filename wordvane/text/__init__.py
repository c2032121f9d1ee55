"""How a string is taken apart: texts into words, and words into n-grams."""

"""Seeded damage to sample files."""

import random

PIECES = [
    *(bytes([byte]) for byte in b'\n\r\t ,;|"#:.-019e[]{}<\0\xff'),
    *(
        b"nan",
        b"1e999",
        b"9" * 400,
        b"\xef\xbb\xbf",
        b"\xff\xff\xff\x7f",
        b"word",
        b"score",
        b"\n\n",
        b'""',
        "²".encode(),
    ),
]


def mutations(files, count, seed=0):
    """So many copies of the files' bytes, each with a few parts inserted, replaced, repeated or cut out."""
    draw, samples = random.Random(seed), [file.read_bytes() for file in sorted(files)]
    for _ in range(count):
        content = bytearray(draw.choice(samples))
        for _ in range(draw.randint(1, 4)):
            start = draw.randint(0, min(len(content), draw.choice([20, 200, 1 << 20])))
            stop = start + draw.choice([0, 0, 1, 1, 4, 30, len(content)])
            content[start:stop] = draw.choice([b"", draw.choice(PIECES), draw.choice(PIECES), content[start:stop] * 2])
        yield bytes(content)

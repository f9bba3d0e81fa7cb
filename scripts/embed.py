#!/usr/bin/env python3
"""Usage: embed.py SYMBOL OUTPUT.c INPUT...

Writes C that defines `const char SYMBOL[]`, the inputs one after another and then a NUL, and
`const size_t SYMBOL_size`, which leaves out the NUL.
"""

from __future__ import annotations

import sys
from pathlib import Path

BYTES_PER_LINE = 16


def as_c(symbol: str, data: bytes) -> str:
    ended = data + b"\0"
    lines = (
        "".join(f"'\\x{byte:02x}'," for byte in ended[at : at + BYTES_PER_LINE])
        for at in range(0, len(ended), BYTES_PER_LINE)
    )
    body = "\n".join(lines)
    return (
        "#include <stddef.h>\n"
        f"_Alignas(8) const char {symbol}[] = {{\n{body}\n}};\n"
        f"const size_t {symbol}_size = {len(data)};\n"
    )


def main(arguments: list[str]) -> None:
    if len(arguments) < 3:
        sys.exit(__doc__)
    symbol, output, *inputs = arguments
    data = b"".join(Path(name).read_bytes() for name in inputs)
    Path(output).write_text(as_c(symbol, data), encoding="ascii")


if __name__ == "__main__":
    main(sys.argv[1:])

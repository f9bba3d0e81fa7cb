#!/usr/bin/env python3
"""Usage: bundle.py OUTPUT.js OUTPUT.d ENTRY.js

Joins a JavaScript module and all that it imports into one, so that building needs no Node. Each
keeps its own scope. It knows `import { a, b } from "./file.js";` and `export` before a declaration,
and refuses other forms and cycles. OUTPUT.d lists what was read, for ninja.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

IMPORT = re.compile(r'^import (\{\s*(?:\w+,\s*)*\w*\s*\}) from "\./(\w+)\.js";$', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:async )?(?:function|const|class) (\w+))", re.MULTILINE)
UNKNOWN = re.compile(r"^(import|export)\b.*", re.MULTILINE)
TYPES = re.compile(r"^\t*/\*\*(?:(?!\*/).)*\*/\n", re.MULTILINE | re.DOTALL)


def add_module(path: Path, importers: list[Path], done: dict[Path, str]) -> None:
    if path in importers:
        sys.exit(f"{path} imports itself, through {importers[-1]}")
    if path in done:
        return
    source = TYPES.sub("", path.read_text(encoding="utf-8"))
    for _, name in IMPORT.findall(source):
        add_module(path.with_name(f"{name}.js"), [*importers, path], done)
    exports = ", ".join(name for _, name in EXPORT.findall(source))
    body = EXPORT.sub(r"\1", IMPORT.sub(r"const \1 = \2_js;", source))
    unknown = UNKNOWN.search(body)
    if unknown:
        sys.exit(f"{path}: cannot bundle: {unknown.group()}")
    done[path] = f"const {path.stem}_js = (() => {{\n{body}return {{ {exports} }};\n}})();\n"


def main(arguments: list[str]) -> None:
    if len(arguments) != 3:
        sys.exit(__doc__)
    output, dependencies, entry = arguments
    done: dict[Path, str] = {}
    add_module(Path(entry), [], done)
    Path(output).write_text("".join(done.values()), encoding="utf-8")
    read = " ".join(str(path).replace(" ", "\\ ") for path in done)
    Path(dependencies).write_text(f"{output}: {read}\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])

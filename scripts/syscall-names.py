#!/usr/bin/env python3
"""Writes a C table of the system calls that a compiler's kernel headers name.

usage: syscall-names.py OUTPUT COMPILER [ARGUMENT...]
"""

import re
import subprocess
import sys
from pathlib import Path

HEADER = "#include <asm/unistd.h>\n"
NOT_CALLS = {"syscalls", "arch_specific_syscall"}


def main(output: str, compiler: list[str]) -> None:
    macros = subprocess.run(
        [*compiler, "-E", "-dM", "-x", "c", "-"],
        input=HEADER,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    names = set(re.findall(r"^#define __NR_([a-z_0-9]+) ", macros, re.MULTILINE)) - NOT_CALLS
    rows = "".join(f'\t[__NR_{name}] = "{name}",\n' for name in sorted(names))
    Path(output).write_text(
        f"{HEADER}#include <stddef.h>\n"
        f"const char *const fg_syscall_names[] = {{\n{rows}}};\n"
        "const size_t fg_syscall_count = sizeof(fg_syscall_names) / sizeof(char *);\n"
    )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])

#!/usr/bin/env python3
"""Writes a manual page whose synopsis and options are those of the program's own help.

usage: man-page.py FGTRACE SCDOC SOURCE OUTPUT
"""
import pathlib
import re
import subprocess
import sys


def escaped(text: str) -> str:
    return re.sub(r"^([-.:|\[\]#;])", r"\\\1", re.sub(r"([\\*_])", r"\\\1", text))


def help_lines(fgtrace: str, *command: str) -> list[str]:
    result = subprocess.run([fgtrace, *command, "--help"], check=True, capture_output=True, text=True)
    return result.stdout.splitlines()


def options(lines: list[str]) -> str:
    entries = []
    for line in lines:
        # An argument follows its flag after one space, and the explanation after at least two.
        found = re.fullmatch(r" +(-\w(?:, --\S+)?|--\S+)(?: (\S+))?  +(\S.*)", line)
        if found:
            flag, argument, meaning = found.groups()
            shown = f" _{escaped(argument)}_" if argument else ""
            entries.append(f"*{flag}*{shown}\n\t{escaped(meaning)}\n")
    return "\n".join(entries)


def commands(lines: list[str]) -> str:
    rows = [re.fullmatch(r"  ([a-z]+) .*  (\S.*)", line) for line in lines[lines.index("", 2) :]]
    return "\n".join(f"*fgtrace-{row[1]}*(1)\n\t{escaped(row[2])}\n" for row in rows if row)


def main(fgtrace: str, scdoc: str, source: str, output: str) -> None:
    name = pathlib.Path(source).name.removesuffix(".scd")
    body = pathlib.Path(source).read_text(encoding="utf-8")
    if name == "fgtrace":
        page = body.replace("@COMMANDS@", commands(help_lines(fgtrace)))
    else:
        usage, purpose, *rest = help_lines(fgtrace, name.removeprefix("fgtrace-"))
        page = (
            f"{name}(1)\n\n# NAME\n\n{name} - {escaped(purpose)}\n\n"
            f"# SYNOPSIS\n\n{escaped(usage)}\n\n"
            + body.replace("@OPTIONS@", f"# OPTIONS\n\n{options(rest)}")
            + "\n# SEE ALSO\n\n*fgtrace*(1)\n"
        )
    roff = subprocess.run([scdoc], input=page, check=True, stdout=subprocess.PIPE, text=True)
    pathlib.Path(output).write_text(roff.stdout, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

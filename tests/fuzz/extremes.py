#!/usr/bin/env python3
"""Usage: extremes.py KIND COUNT

Writes an input that has COUNT of one thing, and little else, to standard output. It follows the
formats' documents, and shares nothing with their readers. It needs the zstd program.
"""
import struct
import subprocess
import sys

FRAME = 4 << 20
STRING, HEADER, EVENT, _, LOCATION, NAME, STACK, THREAD, TASK, NOTICE, SAMPLE, WAIT, TIMES, STATUS = range(1, 15)


def uints(*values):
    out = bytearray()
    for value in values:
        while value > 127:
            out.append(value & 127 | 128)
            value >>= 7
        out.append(value)
    return bytes(out)


def zstd(data):
    command = ["zstd", "-1c", f"--stream-size={len(data)}"]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def record(kind, *fields):
    body = b"".join(uints(field) if isinstance(field, int) else field for field in fields)
    return uints(kind, len(body)) + body


def frames(records):
    waiting = bytearray()
    for one in records:
        waiting += one
        if len(waiting) >= FRAME:
            yield zstd(waiting)
            waiting.clear()
    yield zstd(waiting)


def repeated(one, count):
    each = min(count, FRAME // len(one))
    return zstd(one * each) * (count // each)


# A recording starts with these: events 0 (cpu-clock) and 1 (off-cpu), and row 1 of each table.
TEXTS = [b"cpu-clock", b"off-cpu", b"ns", b"main"]
NEXT_TEXT = len(TEXTS) + 1


def fgt(*parts):
    start = [record(STRING, text) for text in TEXTS] + [
        record(HEADER, 0, 0, 0, 0, 0, 0, 1, 0, 0),
        record(EVENT, 1, 1, 3, 0, 0, 0, 0),
        record(EVENT, 2, 2, 3, 0, 0, 1, 0),
        record(LOCATION, 0, 0, 1),
        record(NAME, 2, 4, 0, 0),
        record(STACK, 1, 1),
        record(THREAD, 1, 1, 0, 0),
        record(TASK, 1, 4, 4, 0, 0, 1, 0),
        sample(),
    ]
    end = record(STATUS, 10**10, 1, 0, 0, 0)
    return b"".join([b"\x5f\x2a\x4d\x18\x08\0\0\0FGTRACE\1", *frames(start), *parts, zstd(end)])


def fgt_of(count, records_for):
    return fgt(*frames(b"".join(records_for(i)) for i in range(count)))


def sample(event=0, task=1, stack=1):
    return record(SAMPLE, 2000, event, 1000, 0, task, stack)


def wait(task=1, waker=1, futex=0):
    return record(WAIT, 2000, 900, 100, 0, 0, 2, 0, 0, task, 1, futex, waker, 1, 0)


def thread(i, pid):
    """Task i + 2, with a name of its own, and what it did."""
    name, task = NEXT_TEXT + i, i + 2
    return [
        record(STRING, b"task%dx" % i),
        record(THREAD, pid, task, 0, 0),
        record(TASK, task, name, 4 if pid == 1 else name, 0, 0, 1, 0),
        sample(task=task),
        wait(task, task - 1, 8 * task),
        record(TIMES, 0, 1000, task, 0, 100, 900, 0, 0, 0, 1, 1, 2, 0, 1, 8 * task, 0),
    ]


def event(i):
    name = NEXT_TEXT + i
    return [record(STRING, b"event%d" % i), record(EVENT, name, name, 3, 0, 0, 0, 0), sample(i + 2)]


def whole_event(i):
    """Event i + 2, with a function of its own; the first has a notice about a glob of them all."""
    name, row = NEXT_TEXT + i, i + 2
    return [
        record(STRING, b"event%d" % i),
        record(EVENT, name, name, 3, 0, 0, 0, 0),
        record(LOCATION, 0, 0, row),
        record(NAME, 2, name, 0, 0),
        record(STACK, row - 1, row),
        sample(row, stack=row),
        b"" if i else record(NOTICE, b"code\0event*\0Text.\0\0"),
    ]


def function(i):
    return [
        record(STRING, b"function%d" % i),
        record(LOCATION, 0, 0, i + 2),
        record(NAME, 2, NEXT_TEXT + i, 0, 0),
        record(STACK, i + 2 - (i // 4 + 1), i + 2),
        sample(stack=i + 2),
    ]


def notice(i):
    return [record(NOTICE, b"code\0subject%d\0Take %d.\0\0" % (i, take)) for take in range(20)]


def deep(depth):
    return repeated(record(STACK, 1, 1), depth)


def deep_tasks(count):
    tasks = (b"".join(thread(i, i + 2)) + sample(task=i + 2, stack=100000) for i in range(count))
    return fgt(deep(100000), *frames(tasks))


def field(number, body):
    return uints(number << 3 | 2, len(body)) + body


def pprof(samples, lines=1, locations=1):
    """Location N has function N, inlined into itself to make `lines` frames."""
    tables = [field(6, b""), field(6, b"samples"), field(1, uints(8, 1))]
    for i in range(1, locations + 1):
        tables += [field(6, b"function%d" % i), field(5, uints(8, i, 16, i + 1))]
        tables.append(field(4, uints(8, i) + field(4, uints(8, i)) * lines))
    return b"".join(tables + [field(2, field(1, uints(*ids)) + uints(16, 1)) for ids in samples])


def perf_record(kind, body):
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


def perf_stream(*records):
    """The form for pipes, with one event whose samples have an address and a thread."""
    attr = struct.pack("<IIQQQ", 1, 64, 0, 1000, 3).ljust(64, b"\0")
    return b"".join([b"PERFILE2", struct.pack("<Q", 16), perf_record(64, attr + bytes(8)), *records])


def perf_sample(tid=1):
    return perf_record(9, struct.pack("<QII", 0x1000, tid, tid))


def perf_packed(count):
    rounds = perf_record(81, zstd(perf_record(68, bytes(65520)) * 64))
    return perf_stream(perf_sample(), rounds * count)


def perf_file(size):
    """A header that gives its table of events, and its records, that size."""
    return struct.pack("<8s12Q", b"PERFILE2", 104, 80, 104, size, 184, size, *[0] * 6) + bytes(999)


def lines(count, pattern):
    return b"".join(pattern.replace(b"#", b"%d" % (i + 1)) for i in range(count))


KINDS = {
    "fgt-samples": lambda count: fgt_of(count, lambda i: [sample(), wait()]),
    "fgt-functions": lambda count: fgt_of(count, function),
    "fgt-threads": lambda count: fgt_of(count, lambda i: thread(i, 1)),
    "fgt-processes": lambda count: fgt_of(count, lambda i: thread(i, i + 2)),
    "fgt-events": lambda count: fgt_of(count, event),
    "fgt-whole-events": lambda count: fgt_of(count, whole_event),
    "fgt-notices": lambda count: fgt_of(count, notice),
    "fgt-depth": lambda count: fgt(deep(count), zstd(sample(stack=count))),
    "fgt-deep-tasks": deep_tasks,
    "fgt-thread-rows": lambda count: fgt(repeated(record(THREAD, 1, 1, 0, 0), count)),
    "fgt-name-rows": lambda count: fgt(repeated(record(NAME, 0, 4, 0, 0), count)),
    "fgt-padding": lambda count: fgt(repeated(record(99, bytes(1000)), count)),
    "fgt-declared": lambda size: fgt(b"\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", size) + b"\1\0\0"),
    "pprof-stacks": lambda count: pprof(([i + 1, i // 9 + 1] for i in range(count)), 1, count),
    "pprof-inlined": lambda count: pprof(([1] * 94 + [*b"%03d" % i] for i in range(count)), 1024, 57),
    "pprof-declared": lambda size: pprof([[1]] * 9) + uints(18, size),
    "perf-threads": lambda count: perf_stream(*(perf_sample(i + 1) for i in range(count))),
    "perf-packed": perf_packed,
    "perf-declared": perf_file,
    "script-threads": lambda count: lines(count, b"task#x #/# 1.0: cycles:\n\t1 f (/a)\n\n"),
    "script-events": lambda count: lines(count, b"a 1/1 1.0: event#:\n\t1 f (/a)\n\n"),
    "folded-stacks": lambda count: lines(count, b"main;a#;b# 1\n"),
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in KINDS:
        sys.exit(f"{__doc__}The kinds are: {' '.join(KINDS)}")
    sys.stdout.buffer.write(KINDS[sys.argv[1]](int(sys.argv[2])))

"""Writes a few valid files for the fuzzers to start from, under the folder that is given."""

import gzip
import json
import pathlib
import struct
import sys


def npy(kind, fortran, size):
    header = repr({"descr": kind, "fortran_order": fortran, "shape": (2, 3)}).encode() + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(6 * size)


def stored_schema():
    model = (pathlib.Path(__file__).parents[1] / "reference/table-1.safetensors").read_bytes()
    header = json.loads(model[8 : 8 + int.from_bytes(model[:8], "little")])
    return header["__metadata__"]["possibility.model.notes"].encode()


IDX = b"\0\0\x08\x02" + struct.pack(">2I", 2, 3) + bytes(6)
ROWS = "".join(f'{i % 3};{i},5 %;"a {i % 2}";{i + 1}.01.2024;NA\r\n' for i in range(14))
TABLES = [f"\ufeffTitle\r\ny;b;c;d;e\r\n{ROWS}".encode(code) for code in ("utf-8", "utf-16-le")]
TABLES += [b"y,x\n1.5,2\n2.5,?\n3,$4\n4,1e3\n", stored_schema()]
TABLES += [("y  at\n" + "".join(f" {i % 2} {i}:30\n" for i in range(14))).encode()]
ARRAYS = [IDX, gzip.compress(IDX, mtime=0), bytes(3073), bytes(3074)]
ARRAYS += [npy("|u1", True, 1), npy("<f4", False, 4), npy(">f8", True, 8)]

for name, files in (("arrays", ARRAYS), ("table", [b"\0" + table for table in TABLES])):
    for number, content in enumerate(files):
        pathlib.Path(sys.argv[1], name, f"seed-{number}").write_bytes(content)

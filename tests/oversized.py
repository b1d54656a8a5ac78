"""Small files that ask for huge resources. Run on a folder, it tries each under a cap of 4 GiB.

It prints a line for each: its name, the CPU seconds until it was refused, and the message.
"""

import gzip
import io
import resource
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from nodehone.core.errors import InputError
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.sources import Given
from nodehone.study.config import load_study
from nodehone.study.config_file import read_config
from nodehone.study.plan import plan_study

STUDY = "experiments: [{name: a, task: refine, datasets: [csbm], methods: [pts], %s}]"


def saved(write, *arguments):
    write(file := io.BytesIO(), *arguments)
    return file.getvalue()


def npy_of_shape(*shape):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header)


def sparse_of_shape(*shape):
    return saved(sparse.save_npz, sparse.coo_array(([1.0], ([0], [1])), shape=shape))


def zipped(name, content, stated=None):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
        archive.getinfo(name).file_size = stated or len(content)
    return file.getvalue()


def diagonal_workbook():
    book = openpyxl.Workbook()
    for row in range(1, 4000):
        book.active.cell(row, 16384 - row, 1)
    return saved(book.save)


def constant_parquet():
    group = pa.table({name: pa.nulls(10**7, pa.int8()) for name in "ab"})
    with pq.ParquetWriter(file := io.BytesIO(), group.schema) as writer:
        writer.write_table(group, 10**7)
    return file.getvalue()


def files():
    aliases = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
    market = "%%MatrixMarket matrix {} real general\n{}\n1 2 1\n"
    return {
        "splits.yaml": STUDY % "splits: 1000000",
        "seeds.yaml": STUDY % "seeds: 1000000000",
        "trials.yaml": STUDY % "trials: 1000000000",
        "draws.yaml": STUDY % "corruption: {draws: 1000000000}",
        "aliases.yaml": "a0: &a0 x\n" + "".join(aliases),
        "long.yaml": "- a\n" * 2**19,
        "rows.npz": sparse_of_shape(10**11, 3),
        "square.npz": sparse_of_shape(10**9, 10**9),
        "dense.npy": npy_of_shape(10**9, 40),
        "dense.npz": zipped("x.npy", npy_of_shape(10**9, 40)),
        "bomb.csv.gz": gzip.compress(b"0,1\n" * 2**22) * 1100,  # 18 MB, for 17 GiB
        "bomb.xlsx": zipped("xl/workbook.xml", b"<a/>", 2**31),
        "wide.xlsx": diagonal_workbook(),
        "wide.csv": "0.5," * 10**6 + "\n" + "0.5," * 10**6,
        "rows.mtx": market.format("coordinate", f"{10**11} {10**11} 1"),
        "entries.mtx": market.format("coordinate", f"9 9 {9 * 10**8}"),
        "dense.mtx": market.format("array", f"{10**6} {10**6}"),
        **{f"nulls.parquet/{n}.parquet": part for n, part in enumerate([constant_parquet()] * 60)},
    }


def attempt(path):
    if path.suffix == ".yaml":
        plan_study(load_study(read_config(path)))
    else:
        read_problem(Given(path))


def main(folder):
    for name, content in files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
    for path in sorted(folder.iterdir()):
        start, outcome = time.process_time(), "accepted"
        try:
            attempt(path)
        except InputError as error:
            outcome = str(error).replace(str(folder), "")
        print(f"{path.name}\t{time.process_time() - start:.2f}\t{outcome}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

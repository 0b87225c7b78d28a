"""Prints how fast pprof2cg reads pprof text, beside mawk and Parrot's own converter."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from measure import BUILD, OPSCOPE, WORKLOADS, Contender, megabytes, print_table, race


def race_converters(rounds: int, parrots_script: str | None) -> None:
    for depth in (1, 900):
        with tempfile.TemporaryDirectory() as folder:
            stream = Path(folder) / "stream"
            program = [str(WORKLOADS / "at_depth.pl"), str(depth)]
            subprocess.run(
                [OPSCOPE, "run", "-q", "-f", "pprof", "-o", stream, *program], check=True
            )
            converters = [
                Contender("pprof2cg", [str(BUILD / "cli/pprof2cg"), "-o", "out", str(stream)]),
                Contender("mawk, splitting", ["mawk", "-F}x}", "{ n += NF }", str(stream)]),
            ]
            race(converters, rounds)
            size = stream.stat().st_size
            sizes = [size, size]
            if parrots_script:  # It would take hours over the whole stream.
                head = Path(folder) / "head"
                with stream.open("rb") as whole:
                    sizes.append(head.write_bytes(b"".join(whole.readlines(1_000_000))))
                converters.append(Contender("pprof2cg.pl", ["perl", parrots_script, str(head)]))
                converters[-1].run()
        rows = [
            [each.name, f"{read / 1e6 / each.seconds:.1f} MB/s", megabytes(each.peak_bytes)]
            for each, read in zip(converters, sizes)
        ]
        print_table(f"converting {megabytes(size)} of pprof text at call depth {depth}", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11, help="to take the median of")
    parser.add_argument("--pprof2cg-pl", metavar="PATH", help="Parrot's converter, as a peer")
    options = parser.parse_args()
    race_converters(options.rounds, options.pprof2cg_pl)


if __name__ == "__main__":
    main()

"""Sums a ledger of checks (see common.sh) into one closing line, and fails if any check did."""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

DOCTEST_SUMMARY = re.compile(r"test cases: +\d+ \| +(\d+) passed \| +(\d+) failed \| +(\d+) skip")

# A CI service may show only the end of the output, so the summary repeats this much of a failure.
LINES_OF_A_FAILURE = 5


def has_failed(case: ElementTree.Element) -> bool:
    return case.find("failure") is not None or case.find("error") is not None


def count_case(case: ElementTree.Element) -> Counter[str]:
    """To Meson a whole doctest program is one case, so its own summary is what counts."""
    failed = has_failed(case)
    summary = DOCTEST_SUMMARY.search(case.findtext("system-out", ""))
    if summary:
        passes, failures, skips = map(int, summary.groups())
        return Counter(passed=passes, failed=max(failures, failed), skipped=skips)
    if failed:
        return Counter(failed=1)
    return Counter(passed=1) if case.find("skipped") is None else Counter(skipped=1)


def count_check(succeeded: bool, junit: Path) -> Counter[str]:
    if not junit.exists():
        return Counter(passed=1) if succeeded else Counter(failed=1)
    counts: Counter[str] = Counter()
    for case in ElementTree.parse(junit).iter("testcase"):
        counts += count_case(case)
    # A runner that crashed, or that found nothing to run, has no failed case to show for it.
    if not counts["failed"] and not (succeeded and counts["passed"]):
        counts["failed"] = 1
    return counts


def what_failed(junit: Path) -> list[str]:
    """The names of the failed cases, or what a check that has none printed."""
    if junit.exists():
        cases = ElementTree.parse(junit).iter("testcase")
        return [case.get("name", "") for case in cases if has_failed(case)]
    log = junit.with_suffix(".log")
    return log.read_text(errors="replace").splitlines() if log.exists() else []


def describe(counts: Counter[str]) -> str:
    skipped = f"{counts['skipped']} skipped\n" if counts["skipped"] else ""
    return f"{skipped}{counts['passed']} passed, {counts['failed']} failed"


def main(ledger: Path) -> int:
    total: Counter[str] = Counter()
    print()
    for line in (ledger / "checks").read_text().splitlines():
        name, status, seconds, junit = line.split("\t")
        counts = count_check(status == "0", Path(junit))
        print(f"{'FAILED' if counts['failed'] else 'ok':6} {seconds:>4} s  {name}")
        for detail in what_failed(Path(junit))[:LINES_OF_A_FAILURE] if counts["failed"] else []:
            print(f"{'':17}{detail[:200]}")
        total += counts
    print(describe(total))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))

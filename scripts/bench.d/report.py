# SPDX-License-Identifier: GPL-2.0
"""Turn a log of the benchmark module into tables, data and a chart. scripts/bench calls this."""

import argparse
import csv
import io
import re
import statistics
import sys
from pathlib import Path

import chart
import tables
from results import MEASURES, Figure, Results
from targets import targets

MAX_TYPICAL_SPREAD = 0.2
REGION = re.compile(r"(<!-- bench: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def load(path: Path) -> Results:
    try:
        with path.open(errors="replace") as log:
            return Results(log)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def as_csv(results: Results) -> str:
    data = io.StringIO()
    writer = csv.writer(data, lineterminator="\n")
    writer.writerow("measure kernel init_on_alloc workload size side samples median q1 q3".split())
    for series in results.series.values():
        for row, sides in series.rows.items():
            for side, samples in sides.items():
                groups = {series.measure: samples}
                if series.measure == "memory":
                    groups = dict(zip(("bytes", "bytes-later"), ([size] for size in samples)))
                for measure, group in groups.items():
                    where = measure, series.kernel, int(series.init_on_alloc), *row, side
                    writer.writerow([*where, len(group), *(round(x, 2) for x in Figure.of(group))])
    for site, size in results.code.items():
        writer.writerow(["code-bytes", "", "", site, "", "", 1, size, size, size])
    return data.getvalue()


def write_files(results: Results, folder: Path) -> None:
    (folder / "performance.csv").write_text(as_csv(results))
    picture = folder / "performance.svg"
    picture.unlink(missing_ok=True)
    if svg := chart.draw(results):
        picture.write_text(svg, encoding="utf-8")


def unmeasured(results: Results, measures: tuple[str, ...]) -> list[str]:
    return [measure for measure in measures if not results.of(measure)] + [
        f"{series.measure}: {target.name}"
        for series, target in targets(results)
        if target.figure is None
    ]


def is_disturbed(results: Results) -> bool:
    """Whether the typical timed ratio spreads so far that something else must have been running."""
    spreads = [r.spread for series in results.of("time") for _, _, r in series.pooled_ratios()]
    return bool(spreads) and statistics.median(spreads) > MAX_TYPICAL_SPREAD


def publish(results: Results, docs: Path) -> None:
    if is_disturbed(results):
        raise ValueError("the times vary too widely to be published")
    if missing := unmeasured(results, MEASURES):
        raise ValueError(f"only a full run can be published; this lacks {', '.join(missing)}")
    regions = tables.sections(results)
    regions["host"] = f"The figures were taken on {results.host}.\n"
    regions["losses"] = regions["losses"] or "SLUB is faster in no pooled row.\n"
    page = docs / "performance.md"
    old = page.read_text(encoding="utf-8")
    if odd := regions.keys() ^ {match[2] for match in REGION.finditer(old)}:
        raise ValueError(f"{page} lacks or has unknown regions: {', '.join(sorted(odd))}")
    new = REGION.sub(lambda match: f"{match[1]}{regions[match[2]]}\n{match[3]}", old)
    page.write_text(new, encoding="utf-8")
    write_files(results, docs)


def check(results: Results) -> bool:
    judged = [pair for pair in targets(results) if pair[0].measure != "time"]
    absent = [measure for measure in ("instructions", "memory") if not results.of(measure)]
    if {series.init_on_alloc for series in results.of("instructions")} != {False, True}:
        absent.append("instructions, both with and without init_on_alloc")
    if not results.code:
        absent.append("code")
    passed = sum(target.holds for _, target in judged)
    failed = len(judged) - passed + len(absent)
    print(tables.join([tables.loss_table(results), tables.target_table(judged)]))
    for measure in absent:
        print(f"NOT MEASURED: {measure}")
    print(f"{passed} passed, {failed} failed")
    return not failed


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--out", type=Path, help="write the data and the chart to this folder")
    parser.add_argument("--publish", type=Path, help="rewrite the figures in this docs folder")
    parser.add_argument("--against", type=Path, help="compare with this older log")
    parser.add_argument("--check", action="store_true", help="fail if a floor is missed")
    args = parser.parse_args()
    sys.stdout.reconfigure(encoding="utf-8")

    results = load(args.log)
    if is_disturbed(results):
        print("warning: the times vary widely. Was the machine idle?", file=sys.stderr)
    if args.check:
        return check(results)
    if args.against:
        print(tables.comparison(load(args.against), results), end="")
        return True
    measured = (pair for pair in targets(results) if pair[1].figure is not None)
    print(tables.join([*tables.sections(results).values(), tables.target_table(measured)]), end="")
    if args.out:
        write_files(results, args.out)
        print(f"\nThe data and the chart are in {args.out}.")
    if args.publish:
        publish(results, args.publish)
    return True


if __name__ == "__main__":
    try:
        sys.exit(not main())
    except (OSError, ValueError) as failure:
        sys.exit(f"error: {failure}")

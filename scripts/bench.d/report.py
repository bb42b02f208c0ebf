# SPDX-License-Identifier: GPL-2.0
"""Turn a log of the benchmark module into tables, data and a chart. scripts/bench calls this."""

import argparse
import csv
import io
import statistics
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import chart
import pages
import tables
from check import check
from results import MEASURES, SITES, SIX, UNMASKED_SIX, Figure, Results, headline
from targets import JUDGED_VERSION, targets

MAX_TYPICAL_SPREAD = 0.2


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


def as_log(data: Iterable[str]) -> Iterator[str]:
    """The medians that as_csv() wrote, as a log with one round of 100 operations a row."""
    for line in csv.DictReader(data, restval=""):
        measure, total = line["measure"], round(float(line["median"]) * 100)
        if measure == "code-bytes":
            yield f"sgipool_bench: code {line['workload']} {line['median']}"
        elif measure != "bytes-later":
            measure = "memory" if measure == "bytes" else measure
            yield f"sgipool_bench: run {measure} {line['kernel']} {line['init_on_alloc']}"
            yield f"sgipool_bench: row {line['workload']} {line['size']} {line['side']} 100 {total}"


def load_published(path: Path) -> Results:
    try:
        with path.open() as data:
            return Results(as_log(data))
    except (KeyError, ValueError):
        raise ValueError(f"{path} is not the data of a published run") from None


def write_files(results: Results, folder: Path) -> None:
    (folder / "performance.csv").write_text(as_csv(results))
    picture = folder / "performance.svg"
    picture.unlink(missing_ok=True)
    if svg := chart.draw(results):
        picture.write_text(svg, encoding="utf-8")


def unmeasured(results: Results) -> list[str]:
    """What a full run has and this one lacks, going by some rows from each of its guests."""
    missing = [measure for measure in MEASURES if not results.of(measure)]
    missing += [f"code: {name}" for name, ours, _ in SITES if ours not in results.code]
    for series in results.of("instructions", "time"):
        workloads: tuple[str, ...] = ()
        if series.measure == "time":
            workloads = UNMASKED_SIX
        elif series.version == JUDGED_VERSION:
            workloads = (*SIX, "own-node") if series.init_on_alloc else SIX
        else:
            workloads = SIX
        for workload in workloads:
            if not series.ratio(*headline(workload)):
                missing.append(f"{series.measure}: {workload}")
    for target in targets(results):
        if target.figure is None:
            missing.append(f"{target.series.measure}: {target.name}")
    return missing


def is_disturbed(results: Results) -> bool:
    """Whether the typical timed ratio spreads so far that something else must have been running."""
    spreads = [r.spread for series in results.of("time") for _, _, r in series.all_ratios()]
    return bool(spreads) and statistics.median(spreads) > MAX_TYPICAL_SPREAD


def publish(results: Results, docs: Path) -> None:
    if is_disturbed(results):
        raise ValueError("the times vary too widely to be published")
    if missing := unmeasured(results):
        raise ValueError(f"only a full run can be published; this lacks {', '.join(missing)}")
    # Publishing is also the way to mend data that is damaged or gone.
    with suppress(FileNotFoundError, ValueError):
        warn_of_lost_floors(results, load_published(docs / "performance.csv"))
    pages.rewrite(results, docs)
    write_files(results, docs)


def warn_of_lost_floors(results: Results, published: Results) -> None:
    """A check stops holding a floor once a miss is published, which must not go unnoticed."""
    for target in targets(results):
        if not target.is_met and target.is_met_in(published):
            print(f"warning: {target.name} no longer meets its floor", file=sys.stderr)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--out", type=Path, help="write the data and the chart to this folder")
    parser.add_argument("--publish", type=Path, help="rewrite the figures in this docs folder")
    parser.add_argument("--against", type=Path, help="compare with this older log")
    parser.add_argument("--check", type=Path, help="judge by the floors and this published data")
    args = parser.parse_args()
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(encoding="utf-8")

    results = load(args.log)
    if is_disturbed(results):
        print("warning: the times vary widely. Was the machine idle?", file=sys.stderr)
    if args.check:
        return check(results, load_published(args.check))
    if args.against:
        print(tables.comparison(load(args.against), results), end="")
        return True
    measured = (target for target in targets(results) if target.figure is not None)
    print(tables.join([*tables.sections(results), tables.target_table(measured)]), end="")
    for series in results.of("instructions", "time"):
        six = SIX if series.measure == "instructions" else UNMASKED_SIX
        if len(series.headline_ratios(six, "kmem_cache")) == len(six):
            print(f"\nThe mean of six loops, {series.title}: {series.mean(six, 'kmem_cache'):.2f}")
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

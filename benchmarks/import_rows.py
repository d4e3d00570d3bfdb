"""CPU time per row of an import, for a file ten times as long, and the time to refuse one."""

import argparse
import time

from benchmarks.environment import django_site


def csv_of(rows: int) -> bytes:
    lines = (f"tool_{number};get_weather;yes;Weather number {number}" for number in range(rows))
    return "\n".join(["name;tool_class;enabled;description", *lines]).encode()


def seconds_to_import(rows: int) -> float:
    from aitools.admin.import_export.formats import CSV
    from aitools.admin.import_export.tools import ToolResource
    from aitools.management.import_export import Operator

    data, start = csv_of(rows), time.process_time()
    report = ToolResource(user=Operator()).import_data(CSV().create_dataset(data), dry_run=True)
    if report.totals["new"] != rows:
        raise SystemExit(report.problems()[0])
    return time.process_time() - start


def seconds_to_refuse(rows: int) -> float:
    from aitools.admin.import_export.formats import CSV, FileError

    data, start = csv_of(rows), time.process_time()
    try:
        CSV().create_dataset(data)
    except FileError:
        return time.process_time() - start
    raise SystemExit("The file was not refused.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    many = 500 if parser.parse_args().quick else 10_000
    with django_site():
        seconds_to_import(5)
        short, long = seconds_to_import(many // 10), seconds_to_import(many)
        print(f"{many // 10} rows: {short:.2f} s. {many} rows: {long:.2f} s.")
        print(f"Cost per row, long file over short: {long / short / 10:.2f}")
        print(f"Refusing 100,000 rows: {seconds_to_refuse(100_000):.2f} s.")


if __name__ == "__main__":
    main()

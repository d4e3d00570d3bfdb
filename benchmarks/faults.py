"""Approves writes while workers are killed, tasks come twice, approvals race and servers crash.

Then it plans, applies and publishes a change set while its workers are killed.
It needs the programs of PostgreSQL and Redis on PATH, and starts its own on loopback.
"""

import argparse
from typing import Any

from tests.cluster import change_set_faults, faults
from tests.cluster.deployment import loaded_servers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--items", type=int, default=200, help="The pages of the change set.")
    parser.add_argument("--only", choices=["runs", "items"])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    happened: dict[str, Any] = {}
    broken: dict[str, Any] = {}
    with loaded_servers() as servers:
        for name, module in {"runs": faults, "items": change_set_faults}.items():
            if options.only in (None, name):
                counts, cases = module.measure(servers, getattr(options, name), options.seed)
                happened, broken = happened | counts, broken | cases
    for name, count in happened.items():
        print(f"{count:6} {name}")
    print()
    for name, cases in broken.items():
        print(f"{len(cases):6} {name}", *cases[:5])
    raise SystemExit(any(broken.values()))


if __name__ == "__main__":
    main()

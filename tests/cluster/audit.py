"""Compares what was written with the log, by SQL, so that the product does not judge itself."""

from collections import Counter
from collections.abc import Collection

from tests.cluster.deployment import Deployment

GAPS = "SELECT run_id FROM aitools_eventbatch GROUP BY run_id HAVING max(number) <> count(*)"


def audit(site: Deployment, approved: Collection[str]) -> dict[str, list[object]]:
    """The keys or ids that break each promise. `approved` are the keys whose yes was confirmed."""
    effects = Counter([*site.entries(), *site.letters()])
    calls = site.query("SELECT arguments->>'key', tool_name, decision, status FROM aitools_call")
    logged_yes = {key for key, _, decision, _ in calls if decision == "approved"}
    succeeded = {key for key, _, _, status in calls if status == "succeeded"}
    # Only a call that reaches beyond the database may end like this.
    unknown = {
        key for key, tool, _, status in calls if (tool, status) == ("send_letter", "unknown")
    }

    def ids(sql: str) -> list[object]:
        return [pk for (pk,) in site.query(sql)]

    return {
        "approved writes lost": [*({*approved, *logged_yes} - unknown - effects.keys())],
        "writes applied twice": [key for key, count in effects.items() if count > 1],
        "writes without approval": [*(effects.keys() - logged_yes)],
        "writes without their log row": [*(effects.keys() - succeeded - unknown)],
        "log rows without their write": [*(succeeded - effects.keys())],
        "runs that hang": ids("SELECT id FROM aitools_run WHERE status IN ('queued', 'running')"),
        "calls that hang": ids(
            "SELECT id FROM aitools_call WHERE status IN ('approved', 'started')"
        ),
        "failed runs that give no reason": ids(
            "SELECT id FROM aitools_run WHERE status = 'failed' AND error = ''"
        ),
        "runs with a gap in their events": ids(GAPS),
    }

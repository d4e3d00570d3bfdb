import pytest

from tests.cluster.audit import audit
from tests.cluster.faults import measure

pytestmark = pytest.mark.timeout(900)


def test_a_small_fault_run_breaks_no_promise(servers):
    happened, broken = measure(servers, runs=60, seed=1)
    assert {name: cases for name, cases in broken.items() if cases} == {}
    assert happened["PostgreSQL crashes"] == happened["whole workers killed"] == 2
    assert happened["add_entry succeeded"] and happened["pool processes killed"]


def test_the_audit_finds_writes_that_are_lost_doubled_or_not_logged(deploy):
    site = deploy()
    site.query("INSERT INTO cluster_entry (key) VALUES ('twice'), ('twice')")
    assert {name: cases for name, cases in audit(site, ["lost"]).items() if cases} == {
        "approved writes lost": ["lost"],
        "writes applied twice": ["twice"],
        "writes without approval": ["twice"],
        "writes without their log row": ["twice"],
    }

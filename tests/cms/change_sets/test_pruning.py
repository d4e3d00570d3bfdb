from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone

from aitools.cms.change_sets.models import ChangeSet
from aitools.models import Call
from tests.cms.site import states


def test_finished_sets_go_with_the_log(start, apply, services, configure):
    long_ago = timezone.now() - timedelta(days=40)
    old, lately_published, unfinished = (start(resources=[page.pk]) for page in services)
    apply(old, publish=True)
    Call.objects.update(created_at=long_ago)
    ChangeSet.objects.update(created_at=long_ago)
    apply(lately_published, publish=True)

    call_command("aitools_prune")
    assert ChangeSet.objects.count() == 3
    configure(KEEP_LOG=30)
    call_command("aitools_prune")
    assert set(ChangeSet.objects.all()) == {lately_published, unfinished}
    assert states(services[0], "de") == ["published"]

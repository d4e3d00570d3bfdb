"""A second process of the site. It answers each path on its input with what it has for it."""

import json
import sys

import django
from django.conf import settings


def serve(database, caches):
    settings.DATABASES["default"]["NAME"] = database
    settings.CACHES = caches
    django.setup()
    from cms.models import PageContent
    from cms.utils.placeholder import get_declared_placeholders_for_obj

    from tests.cms.site import visit

    for line in sys.stdin:
        slots = [get_declared_placeholders_for_obj(each) for each in PageContent.objects.all()]
        answer = {
            "debug": settings.DEBUG,
            "choices": list(dict(PageContent._meta.get_field("template").choices)),
            "slots": [declared.slot for found in slots for declared in found],
            "page": visit(line.strip()),
        }
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], json.loads(sys.argv[2]))

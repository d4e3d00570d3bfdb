from django.urls import reverse

from aitools.cms.models import StoredTemplate

ALL_RIGHTS = [f"aitools_cms.{action}_storedtemplate" for action in ("add", "change", "delete")]


def source(body="<h2>Spring</h2>", slots=("content",), parent="tests/page.html"):
    tags = "".join(f'{{% placeholder "{slot}" %}}' for slot in slots)
    return (
        f'{{% extends "{parent}" %}}{{% load cms_tags %}}\n'
        f"{{% block content %}}{body}{tags}{{% endblock %}}"
    )


def store(name, content=None, **more):
    return StoredTemplate.objects.create(name=name, content=content or source(), **more)


def stored(name):
    return StoredTemplate.objects.get(name=name).content


def admin_url(view, template=None):
    args = [template.pk] if template else []
    return reverse(f"admin:aitools_cms_storedtemplate_{view}", args=args)

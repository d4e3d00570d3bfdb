"""Finds the pictures that a screen reader cannot describe."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.utils.translation import gettext as _

from aitools.cms.audits.findings import Finding, Scope
from aitools.cms.audits.mentions import IMAGE, Mention, mentions_in


def missing(scope: Scope) -> Iterator[Finding]:
    """One of filer's images is reported once, since one text serves every place that shows it."""
    reported: set[int] = set()
    for batch in scope.batches():
        places = [(each, m) for each in batch for m in mentions_in(each) if m.lacks_alt]
        images = _images({_image_id(mention) for __, mention in places} - {0})
        for document, mention in places:
            if not (pk := _image_id(mention)):
                address = mention.address[:200]
                details = {**mention.place(), "src": address}
                yield Finding(document, document.language, _problem(address), details)
            elif pk in images and pk not in reported:
                reported.add(pk)
                image = images[pk]
                details = {**mention.place(), "image": image.pk, "file": image.label}
                yield Finding(document, document.language, _problem(image.label), details, image)


def _problem(name: str) -> str:
    return _("The picture “%s” has no alt text.") % name


def _image_id(mention: Mention) -> int:
    """Only for a field's picture: an <img> in a text does not get its file's alt text."""
    label, __, pk = mention.reference.partition(":")
    return int(pk) if label == IMAGE and pk.isdecimal() and not mention.address else 0


def _images(ids: set[int]) -> dict[int, Any]:
    """Those among them that have no alt text."""
    if not (ids and apps.is_installed("filer")):
        return {}
    images = apps.get_model(getattr(settings, "FILER_IMAGE_MODEL", IMAGE)).objects.filter(
        pk__in=ids
    )
    return {image.pk: image for image in images if not (image.default_alt_text or "").strip()}

from importlib import import_module

from aitools.cms import checks
from aitools.conf import get_settings

# With an app missing these imports would fail before the system check could say why.
if not checks.missing_apps():
    import_module("aitools.cms.audits.admin")
    import_module("aitools.cms.categories.admin")
    import_module("aitools.cms.review_page.admin")
    if get_settings().STORED_TEMPLATES:
        import_module("aitools.cms.stored_templates.admin")

from importlib import import_module

from aitools.cms import checks

# With an app missing these imports would fail before the system check could say why.
if not checks.missing_apps():
    import_module("aitools.cms.categories.admin")
    import_module("aitools.cms.stored_templates.admin")

import logging
from functools import cached_property
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from aitools.admin.config_form import REFRESH, ConfigForm
from aitools.admin.escalation import tool_errors
from aitools.admin.inherited_text import class_prompt, show_inherited
from aitools.calls.config import config_errors
from aitools.calls.sync import free_name

logger = logging.getLogger("aitools")


class ToolForm(forms.ModelForm):
    """A record with the form of its config. The admin sets `user`, and `class_name` on adding."""

    user: Any
    class_name = ""

    def __init__(self, data: Any = None, *args: Any, **kwargs: Any) -> None:
        # A refresh only asks for the config's current options, so nothing is checked or saved.
        refreshing = data is not None and REFRESH in data
        super().__init__(None if refreshing else data, *(() if refreshing else args), **kwargs)
        if self.class_name:
            self.instance.tool_class = self.class_name
            self.initial.setdefault("name", free_name(self.class_name))
            self.initial.setdefault("enabled", True)
        self.tool_class = self.instance.get_class()
        self.config_form: ConfigForm | None = None
        if self.tool_class is None:
            return
        try:
            self.config_form = ConfigForm(self.tool_class, self.instance.config, data)
            self._show_the_class_texts()
        except Exception:
            # The record must stay editable, if only to switch it off.
            logger.exception("Could not read the configuration of %s", self.instance.tool_class)

    def _show_the_class_texts(self) -> None:
        if "prompt" in self.fields:
            description = self.tool_class(self.instance.config).description
            show_inherited(self.fields["description"], description)
            show_inherited(self.fields["prompt"], class_prompt(self.instance, self.user))

    @cached_property
    def changed_data(self) -> list[str]:
        config_changed = self.config_form and self.config_form.has_changed()
        return [*super().changed_data, *(["config"] if config_changed else [])]

    def _post_clean(self) -> None:
        # Here the instance has its new values, which clean() would not see.
        super()._post_clean()  # type: ignore[misc]
        if self.config_form and not self._clean_config(self.config_form):
            self.add_error(None, _("The configuration has errors."))
        for name, message in tool_errors(self.user, self.instance).items():
            self.add_error(name if name in self.fields else None, message)

    def _clean_config(self, form: ConfigForm) -> bool:
        if self.instance.pk and not self.instance.enabled and not form.has_changed():
            # A tool that was never set up can still be renamed or switched off.
            form.errors.clear()
            return True
        if form.is_valid():
            self.instance.config = form.config()
            form.add_path_errors(config_errors(self.tool_class, self.instance.config))
        return form.is_valid()

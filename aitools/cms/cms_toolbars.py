from cms.toolbar_base import CMSToolbar
from cms.toolbar_pool import toolbar_pool
from django.forms import Media
from django.utils.translation import gettext as _

from aitools.chat.launcher import launcher_script
from aitools.toolkit import may_chat


@toolbar_pool.register
class AssistantToolbar(CMSToolbar):
    @property
    def media(self) -> Media:
        # The CMS asks for it for visitors too, who can call up the toolbar with ?toolbar_on.
        script = launcher_script(self.request)
        return Media(js=[script] if script else [])  # type: ignore[list-item]

    def populate(self) -> None:
        if may_chat(self.request.user):
            self.toolbar.add_button(
                _("Assistant"), "#", side=self.toolbar.RIGHT, extra_classes=["aitools-toggle"]
            )

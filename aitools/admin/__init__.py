"""The app's pages in the Django admin."""

from django.contrib.admin import AdminSite, site

from aitools.admin.agents import AgentAdmin
from aitools.admin.field_help import FieldPromptAdmin, HelpedFieldAdmin
from aitools.admin.handovers import HandoverAdmin, ReviewRuleAdmin
from aitools.admin.house_style import HouseStyleAdmin
from aitools.admin.log.pages import CallAdmin
from aitools.admin.memory import NoteAdmin
from aitools.admin.quotas import QuotaAdmin
from aitools.admin.tokens import AccessTokenAdmin
from aitools.admin.tools import ToolGroupAdmin, ToolRecordAdmin
from aitools.admin.usage.page import UsageAdmin
from aitools.models import (
    Agent,
    Call,
    FieldPrompt,
    Handover,
    HelpedField,
    HouseStyle,
    Quota,
    ReviewRule,
    Run,
    ToolGroup,
    ToolRecord,
)
from aitools.models.memory import Note
from aitools.models.tokens import AccessToken


def register(admin_site: AdminSite) -> None:
    """Put the app's pages on an admin site. The default site has them already."""
    admin_site.register(AccessToken, AccessTokenAdmin)
    admin_site.register(Agent, AgentAdmin)
    admin_site.register(Call, CallAdmin)
    admin_site.register(FieldPrompt, FieldPromptAdmin)
    admin_site.register(HelpedField, HelpedFieldAdmin)
    admin_site.register(Handover, HandoverAdmin)
    admin_site.register(HouseStyle, HouseStyleAdmin)
    admin_site.register(Note, NoteAdmin)
    admin_site.register(Quota, QuotaAdmin)
    admin_site.register(ReviewRule, ReviewRuleAdmin)
    admin_site.register(Run, UsageAdmin)
    admin_site.register(ToolGroup, ToolGroupAdmin)
    admin_site.register(ToolRecord, ToolRecordAdmin)


register(site)

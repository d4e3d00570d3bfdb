from typing import Any

from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from aitools import Change, Tool, ToolContext, ToolError
from aitools.api import Refused
from aitools.cms.limits import filled
from aitools.cms.tool_base import STRING, schema
from aitools.conf import get_settings
from aitools.models import Upload
from aitools.providers import ProviderError, get_provider
from aitools.providers.images import draw
from aitools.toolkit import attach_picture, count_usage, require_quota


class GenerateImage(Tool):
    name = "generate_image"
    description = _("Has the provider draw a picture, which becomes an attachment of the chat.")
    prompt = (
        "Generate a picture from a description. It becomes an attachment of this chat, "
        "which add_image can store."
    )
    parameters = schema(
        "prompt", prompt={"type": "string", "minLength": 1, "maxLength": 4000}, name=STRING
    )
    permissions = ("filer.add_file",)
    atomic = False
    is_backstage = True
    needs_model = True
    activity_label = _("Drawing the picture…")
    done_label = _("Drew the picture")

    @classmethod
    def get_config_schema(cls, config: dict[str, Any]) -> dict[str, Any]:
        aliases = list(dict.fromkeys(["default", *get_settings().PROVIDERS]))
        return schema(
            provider={**STRING, "title": _("Provider"), "enum": aliases, "default": "default"},
            model={**STRING, "title": _("Model"), "minLength": 1, "default": "gpt-image-1"},
            size={**STRING, "title": _("Size"), "default": "1024x1024"},
            quality={**STRING, "title": _("Quality"), "default": ""},
            tokens={
                "type": "integer",
                "title": _("Tokens per picture"),
                "description": _("Counted toward quotas if the provider reports no usage."),
                "minimum": 1,
                "default": 4000,
            },
        )

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> Change:
        note = _("This description is sent to the provider, and the picture counts toward quotas.")
        return Change(label=_("Generated picture"), after=arguments["prompt"], note=note)

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        provider, config, prompt = self._provider(context), self.config, arguments["prompt"]
        options = filled({name: config[name] for name in ("size", "quality")})
        try:
            data, usage = draw(
                provider, config["model"], prompt, assumed_tokens=config["tokens"], **options
            )
        except ProviderError as error:
            raise ToolError(str(error)) from None
        assert context.run
        count_usage(context.run, usage)
        stem = slugify(arguments.get("name", "").rsplit(".", 1)[0] or prompt)[:40].strip("-")
        picture = attach_picture(context, stem or "picture", data)
        undo_data = {"version": 1, "upload": picture.id}
        context.record(Change(label=picture.name, after=prompt, undo_data=undo_data))
        return {"attachment": picture.name}

    def undo(self, changes: list[Change], context: ToolContext) -> str:
        [change] = changes
        Upload.objects.filter(pk=change.undo_data["upload"], name=change.label).delete()
        context.record(Change(label=change.label, before=change.after))
        return str(_("What the picture has cost still counts."))

    def _provider(self, context: ToolContext) -> Any:
        """Checked before anything is paid for."""
        if not (context.run and context.run.uses_model):
            raise ToolError(_("This works only in a chat."))
        try:
            provider = get_provider(self.config["provider"])
            require_quota(context.user, provider, self.config["model"])
        except (ProviderError, Refused) as error:
            raise ToolError(str(error)) from None
        return provider

"""The checklist of a long job. The widget draws it from the call's arguments."""

from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from aitools import Tool, ToolContext, register_tools

STEP = {
    "type": "object",
    "properties": {
        "text": {"type": "string", "minLength": 1, "maxLength": 200},
        "status": {"type": "string", "enum": ["pending", "doing", "done"]},
    },
    "required": ["text", "status"],
    "additionalProperties": False,
}


class UpdatePlan(Tool):
    name = "update_plan"
    description = _("Lets the model show a long job as a checklist.")
    prompt = (
        "Show the user a checklist for a job of three or more steps. Send the whole list each "
        "time, and again whenever a step starts or is done. It does none of the work."
    )
    parameters = {
        "type": "object",
        "properties": {"steps": {"type": "array", "items": STEP, "minItems": 1, "maxItems": 30}},
        "required": ["steps"],
    }
    read_only = True
    needs_model = True
    shows_plan = True
    activity_label = _("Planning…")
    done_label = _("Updated the plan")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        steps = arguments["steps"]
        left = [step["text"] for step in steps if step["status"] != "done"]
        return {
            "done": len(steps) - len(left),
            "total": len(steps),
            "next": left[0] if left else None,
        }


@receiver(register_tools)
def plan_tool(sender: Any, **kwargs: Any) -> type[Tool]:
    return UpdatePlan

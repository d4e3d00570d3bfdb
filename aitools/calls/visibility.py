"""Who may see what a logged call was about."""

import logging
from typing import Any

from aitools.models import Call, ToolRecord
from aitools.tools.context import ToolContext
from aitools.tools.registry import get_registry

logger = logging.getLogger("aitools")


def may_see_call(call: Call, user: Any) -> bool:
    """Whether the user may see the call's arguments, result and diff."""
    return Viewer(user).may_see(call)


class Viewer:
    """Answers for many calls, asking about each target once. Keep it for one request only."""

    def __init__(self, user: Any) -> None:
        self.user = user
        self._configs: dict[int | None, dict[str, Any]] = {}
        self._answers: dict[tuple[Any, ...], bool] = {}

    def may_see(self, call: Call) -> bool:
        if not self.user.is_active:
            return False
        if not call.targets or call.tool_class not in get_registry().classes:
            return self.user.is_superuser or call.user_id == self.user.pk
        return all(self._may_see_target(call, target) for target in call.targets)

    def _may_see_target(self, call: Call, target: str) -> bool:
        key = (call.tool_class, call.record_id, call.site_id, target)
        if key not in self._answers:
            try:
                tool = get_registry().classes[call.tool_class](self._config(call.record_id))
                context = ToolContext(user=self.user, site_id=call.site_id)
                self._answers[key] = bool(tool.may_see(target, context))
            except Exception:
                logger.exception("Could not decide who may see %s", target)
                self._answers[key] = False
        return self._answers[key]

    def _config(self, record_id: int | None) -> dict[str, Any]:
        if record_id not in self._configs:
            configs = ToolRecord.objects.filter(pk=record_id or 0).values_list("config", flat=True)
            self._configs[record_id] = configs.first() or {}
        return self._configs[record_id]

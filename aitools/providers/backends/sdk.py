"""What the built-in backends share: a streamed request through the service's SDK."""

import re
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from django.core.signals import setting_changed
from django.dispatch import receiver

from aitools.providers.backends.base import Backend, OnText
from aitools.providers.backends.history import sendable
from aitools.providers.backends.reading import Json, ReplyReader
from aitools.providers.clients import openai_client
from aitools.providers.failures import ReportedFailure
from aitools.providers.messages import Reply, Request
from aitools.providers.schemas import can_be_enforced
from aitools.providers.structured import with_schema_in_prompt


@dataclass(frozen=True)
class Workaround:
    """A change to the request, made once a server has refused it in these words."""

    refusal: str
    """A regular expression."""
    lasting: bool = True
    """Whether it holds for the model's later requests, and not just for this one."""


SCHEMA_IN_PROMPT = Workaround(
    r"response_format|json_schema|text\.format|output.(config\.)?format|grammar|schema",
    lasting=False,
)

# The lasting workarounds that each address and model has needed in this process.
_learned: dict[tuple[str, str], set[Workaround]] = {}


class SdkBackend(Backend):
    sdk = "openai"
    path: str
    workarounds: tuple[Workaround, ...] = ()
    applied: frozenset[Workaround] = frozenset()
    """Those that `body` has to follow."""

    def body(self, request: Request) -> Json:
        raise NotImplementedError

    def make_reader(self, request: Request, origin: str, on_text: OnText) -> ReplyReader:
        raise NotImplementedError

    def get_client(self) -> Any:
        return openai_client(self.provider)

    def check(self) -> list[str]:
        if not self.provider.base_url:
            return ["BASE_URL is missing."]
        endings = ("/chat/completions", "/responses", "/messages")
        if self.provider.base_url.rstrip("/").endswith(endings):
            return ["BASE_URL must end before /chat/completions, /responses or /messages."]
        return []

    def stream(self, request: Request, on_text: OnText, deadline: float) -> Reply:
        provider = self.provider
        # Reasoning and signatures mean something only to the model that wrote them.
        origin = f"{provider.alias} {provider.api} {request.model}"
        messages = sendable(request.messages, origin, images=provider.takes_images)
        request = replace(request, messages=messages)
        server = (provider.base_url, request.model)
        self.applied = frozenset(_learned.get(server, ()))
        while True:
            if request.answer_schema and not self._takes_schema(request.answer_schema):
                request = with_schema_in_prompt(request)
            reader = self.make_reader(request, origin, on_text)
            try:
                self.send(provider.extra_body | self.body(request), reader, deadline)
                reply = reader.reply()
            except ReportedFailure as failure:
                if reader.text or not (workaround := self._workaround_for(failure, request)):
                    raise failure.explained(provider) from None
                self.applied |= {workaround}
            else:
                _learned[server] = {workaround for workaround in self.applied if workaround.lasting}
                return reply

    def send(self, body: Json, reader: ReplyReader, deadline: float) -> None:
        # Late, as the system checks load this module, and the HTTP library is slow to import.
        from aitools.providers.backends.transport import Exchange

        sdk, client = import_module(self.sdk), self.get_client()
        exchange = Exchange(self.provider, reader, deadline)
        exchange.read(exchange.post(sdk, client, self.path, body))

    def _takes_schema(self, schema: Json) -> bool:
        return can_be_enforced(schema) and SCHEMA_IN_PROMPT not in self.applied

    def _workaround_for(self, failure: ReportedFailure, request: Request) -> Workaround | None:
        if failure.status not in (200, 400, 404, 422):
            return None
        known = [*self.workarounds, *([SCHEMA_IN_PROMPT] if request.answer_schema else [])]
        untried = (workaround for workaround in known if workaround not in self.applied)
        return next((w for w in untried if re.search(w.refusal, failure.said, re.I)), None)


@receiver(setting_changed)
def _forget(setting: str, **kwargs: Any) -> None:
    if setting == "AITOOLS":
        _learned.clear()

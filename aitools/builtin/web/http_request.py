import asyncio
import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from asgiref.sync import async_to_sync
from django.core.exceptions import ValidationError
from django.utils.text import format_lazy
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from aitools import Change, Denied, Tool, ToolContext, ToolError
from aitools.builtin.web.url_template import UrlTemplate
from aitools.conf import get_settings
from aitools.text import redact

if TYPE_CHECKING:
    from httpx2 import URL, Response

# These say where a request goes and where it ends.
_RESERVED_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "upgrade"}
# After a write these lead to what was made. Any other redirect means that nothing was done.
_SEE_RESULT = (302, 303)
LOOKUP_SECONDS = 3

_PARAMETER = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "title": _("Name"), "pattern": "^[A-Za-z_][A-Za-z0-9_]{0,63}$"},
        "type": {
            "type": "string",
            "title": _("Type"),
            "enum": ["string", "integer", "number", "boolean"],
            "default": "string",
        },
        "description": {"type": "string", "title": _("Description for the model")},
        "required": {"type": "boolean", "title": _("Required"), "default": False},
    },
    "required": ["name"],
}
_HEADER = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "title": _("Name"), "pattern": "^[A-Za-z0-9_-]+$"},
        "value": {"type": "string", "title": _("Value"), "pattern": "^[ -~]*$"},
        "secret": {"type": "string", "title": _("Secret"), "format": "secret"},
    },
    "required": ["name"],
}


class HttpRequest(Tool):
    name = "http_request"
    description: Any = _("Calls an API that you describe here. Add one tool for each call.")
    prompt = "Call an outside service."
    config_schema = {
        "type": "object",
        "properties": {
            "method": {
                "type": "string",
                "title": _("Method"),
                "enum": ["GET", "POST", "PUT", "PATCH", "DELETE"],
                "default": "GET",
            },
            "url": {
                "type": "string",
                "title": _("Address"),
                "description": _("Such as https://api.example.com/items/{id}?lang={language}"),
            },
            "parameters": {
                "type": "array",
                "items": _PARAMETER,
                "default": [],
                "title": _("Parameters"),
                "description": _(
                    "What the model fills in. Those without a placeholder in the address go in the "
                    "query of a GET or DELETE, and otherwise in a JSON body."
                ),
            },
            "headers": {
                "type": "array",
                "items": _HEADER,
                "default": [],
                "title": _("Headers"),
                "description": _("A secret follows the value, such as “Bearer”, after a space."),
            },
            "read_only": {
                "type": "boolean",
                "default": False,
                "title": _("This POST only reads"),
                "description": _(
                    "For a search, say. It then runs without approval, as a GET does."
                ),
            },
        },
        "required": ["url"],
    }
    permissions = ["aitools.use_outside_tools"]
    atomic = False
    activity_label = _("Calling the service…")
    done_label = _("Called the service")

    def __init__(self, config: dict[str, Any] | None = None) -> None:
        super().__init__(config)
        method = self.config["method"]
        self.read_only = method == "GET" or (method == "POST" and self.config["read_only"])
        if method == "GET":
            self.permissions = []
        rows = self.config["parameters"]
        self.parameters = {
            "type": "object",
            "properties": {row["name"]: _schema_of(row) for row in rows},
            "required": [row["name"] for row in rows if row.get("required")],
        }
        # Without a usable address, the class's own texts stay.
        with suppress(ToolError):
            self._describe(UrlTemplate(self.config.get("url", "")))

    def _describe(self, template: UrlTemplate) -> None:
        method, host = self.config["method"], template.origin.split("//")[1].rpartition("@")[2]
        self.description = format_lazy(
            _("Sends {method} to {address}"), method=method, address=host + template.path
        )
        # Only the host, as some services put a key in the path.
        self.prompt = f"Send a {method} request to {host}."

    def config_warnings(self) -> list[str]:
        """Not part of `clean_config`, which runs before every call and must not wait for DNS."""
        from aitools.builtin.web.addresses import parse_url, permitted_addresses

        async def look_up(url: "URL") -> None:
            await asyncio.wait_for(permitted_addresses(url), LOOKUP_SECONDS)

        url = parse_url(UrlTemplate(self.config["url"]).origin)
        try:
            async_to_sync(look_up)(url)
        except Denied as refusal:
            return [gettext("%s Every call will fail until it is in PRIVATE_HOSTS.") % refusal]
        except ToolError as error:
            return [str(error)]
        except TimeoutError:
            return [gettext("Looking up the host %s took too long.") % url.host]
        return []

    def clean_config(self) -> None:
        from aitools.builtin.web.addresses import parse_url

        field = "url"
        try:
            template = UrlTemplate(self.config["url"])
            origin = parse_url(template.origin)
            field = "parameters"
            self._check_parameters(template)
            field = "headers"
            self._headers(origin)
        except ToolError as error:
            raise ValidationError({field: str(error)}) from None

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> Change:
        url, body = self._address_and_body(arguments)
        note = gettext("This is sent to another system, and cannot be undone here.")
        if self.read_only:
            note = gettext("This is sent to another system. It only reads.")
        return Change(label=f"{self.config['method']} {url}", after=body, note=note)

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        response = self._send(*self._address_and_body(arguments))
        result = {"status": response.status_code, "body": _body_of(response)}
        if response.is_error:
            raise ToolError(gettext("The service refused the request."), **result)
        if not (
            response.is_success or (response.status_code in _SEE_RESULT and not self.read_only)
        ):
            message = gettext("The service has moved. Staff must correct this tool's address.")
            raise ToolError(message, status=response.status_code)
        if not self.read_only:
            context.record(self.preview(arguments, context))
        return result

    def _send(self, url: "URL", body: dict[str, Any] | None) -> "Response":
        from aitools.builtin.web.fetching import fetch

        headers = self._headers(url)
        try:
            return fetch(url, method=self.config["method"], headers=headers, json=body)
        except ToolError as error:
            if self.read_only or isinstance(error, Denied):
                raise
            # Or the model would send it again, and order twice.
            message = gettext("%s Check whether the service acted before trying again.")
            raise ToolError(message % error) from None

    def _check_parameters(self, template: UrlTemplate) -> None:
        declared = self.parameters["properties"].keys()
        if len(declared) < len(self.config["parameters"]):
            raise ToolError(gettext("Two parameters have the same name."))
        if missing := template.names - declared:
            raise ToolError(gettext("Add a parameter for {%s} in the address.") % min(missing))
        if optional := template.path_names - set(self.parameters["required"]):
            raise ToolError(gettext("“%s” is in the path, so it must be required.") % min(optional))

    def _address_and_body(self, arguments: dict[str, Any]) -> tuple["URL", dict[str, Any] | None]:
        from aitools.builtin.web.addresses import parse_url

        template = UrlTemplate(self.config["url"])
        self._check_parameters(template)
        rest = {name: value for name, value in arguments.items() if name not in template.names}
        if self.config["method"] in ("GET", "DELETE"):
            return parse_url(template.fill(arguments, rest)), None
        return parse_url(template.fill(arguments, {})), rest

    def _headers(self, url: "URL") -> dict[str, str]:
        from aitools.builtin.web.addresses import is_listed

        headers = {}
        for row in self.config["headers"]:
            if row["name"].lower() in _RESERVED_HEADERS:
                raise ToolError(gettext("The header %s cannot be set.") % row["name"])
            secret = ""
            if row.get("secret"):
                secret = Tool(row).get_secret("secret", host=url.host)
                if url.scheme != "https" and not is_listed(url, get_settings().PRIVATE_HOSTS):
                    raise ToolError(gettext("A secret is only sent to an https:// address."))
            headers[row["name"]] = f"{row.get('value', '').strip()} {secret.strip()}".strip()
        return headers


def _schema_of(row: dict[str, Any]) -> dict[str, Any]:
    schema = {"type": row.get("type") or "string"}
    return {**schema, "description": row["description"]} if row.get("description") else schema


def _body_of(response: "Response") -> Any:
    """Never raises: by now a write has happened, whatever the answer looks like."""
    from aitools.builtin.web.fetching import text_of

    try:
        return json.loads(redact(json.dumps(response.json(), allow_nan=False)))
    except (ValueError, RecursionError):
        pass
    try:
        return redact(text_of(response))
    except ToolError as error:
        return str(error)

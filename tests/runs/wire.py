"""Reads the requests that the scripted server received."""

import json


def results(request):
    return [json.loads(m["content"]) for m in request["messages"] if m["role"] == "tool"]


def tool_names(request):
    return [tool["function"]["name"] for tool in request.get("tools", [])]


def outcomes(run):
    return list(run.calls.order_by("message", "position").values_list("status", flat=True))

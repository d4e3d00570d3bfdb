"""Builds the pieces of a raw stream, and reads what was sent and found."""

from aitools.testing.scripted_server import raw

A, B = '{"query":"a"}', '{"query":"b"}'


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def piece(name=None, arguments=None, **fields):
    return chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def stream(*events, finish="tool_calls"):
    return raw(*events, chunk(finish), "data: [DONE]\n\n")


def output(*items):
    done = [{"type": "response.output_item.done", "item": item} for item in items]
    return raw(*done, {"type": "response.completed", "response": {}})


def found(reply):
    return [(call.name, call.arguments) for call in reply.message.calls]


def sent_assistant(chat):
    return next(message for message in chat.sent["messages"] if message["role"] == "assistant")

"""A scripted translator, which writes the words in capitals and leaves the tags as they are."""

import json
import re

from aitools.testing import say


def texts_in(request):
    content = request["messages"][-1]["content"]
    if not isinstance(content, str):
        (content,) = (part["text"] for part in content if part["type"] == "text")
    return json.loads(content)


def in_capitals(text):
    pieces = re.split(r"(<[^<>]*>|&\w+;)", text)
    return "".join(piece if index % 2 else piece.upper() for index, piece in enumerate(pieces))


def answering(change=in_capitals, delay=0):
    """For `ScriptedServer.respond_with`: answers each text with what `change` makes of it."""

    def respond(request):
        answer = {key: change(text) for key, text in texts_in(request).items()}
        return say([json.dumps(answer)], delay)

    return respond


def asked(server):
    """Every text that was sent, in order."""
    return [text for request in server.requests for text in texts_in(request).values()]

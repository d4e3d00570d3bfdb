"""Asks a provider's Images API for a picture."""

import base64
from dataclasses import replace

from django.utils.translation import gettext as _

from aitools.providers.clients import openai_client
from aitools.providers.errors import ProviderError
from aitools.providers.failures import ReportedFailure
from aitools.providers.messages import AssistantMessage, Reply
from aitools.providers.prices import cost_of
from aitools.providers.provider import Provider


def draw(
    provider: Provider, model: str, prompt: str, *, assumed_tokens: int, **options: str
) -> tuple[bytes, Reply]:
    """The picture and its usage. Raises ProviderError or TimeoutError.

    `assumed_tokens` count where the provider reports none. `options` are the API's, such as size.
    """
    import openai

    if problem := provider.problem(model):
        raise ProviderError(problem)
    # These always answer with the picture itself, and refuse the option that asks for that.
    if not model.startswith(("gpt-image", "chatgpt-image")):
        options["response_format"] = "b64_json"
    try:
        answer = openai_client(provider).images.generate(
            model=model, prompt=prompt, n=1, timeout=provider.timeout, **options
        )
        data = base64.b64decode(answer.data[0].b64_json)
        usage = Reply(
            message=AssistantMessage(),
            input_tokens=max(int(getattr(answer.usage, "input_tokens", 0) or 0), 0),
            output_tokens=max(int(getattr(answer.usage, "output_tokens", 0) or 0), 0)
            or assumed_tokens,
        )
    except openai.APIStatusError as error:
        failure = ReportedFailure(error.body, error.status_code, error.response.headers)
        raise failure.explained(provider) from None
    except openai.APITimeoutError:
        raise TimeoutError from None
    except openai.APIConnectionError:
        raise ProviderError(_("The provider “%s” cannot be reached.") % provider.alias) from None
    except (AttributeError, IndexError, TypeError, ValueError):
        # An address in place of the picture is not followed: it could lead anywhere.
        raise ProviderError(_("The provider's answer holds no picture.")) from None
    price = provider.prices.get(model)
    return data, replace(usage, cost=cost_of(usage, price)) if price else usage

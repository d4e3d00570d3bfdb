"""Asks a provider for the vectors of texts."""

from collections.abc import Sequence

import openai
from django.utils.translation import gettext as _

from aitools.providers.clients import openai_client
from aitools.providers.errors import ProviderError
from aitools.providers.failures import ReportedFailure
from aitools.providers.provider import Provider

TEXTS_PER_REQUEST = 96


def embed_texts(
    provider: Provider, model: str, texts: Sequence[str], timeout: float
) -> list[list[float]]:
    """One vector for each text, in order. Raises ProviderError or TimeoutError."""
    if problem := provider.problem(model):
        raise ProviderError(problem)
    vectors = []
    for start in range(0, len(texts), TEXTS_PER_REQUEST):
        vectors += _request(provider, model, texts[start : start + TEXTS_PER_REQUEST], timeout)
    return vectors


def _request(
    provider: Provider, model: str, texts: Sequence[str], timeout: float
) -> list[list[float]]:
    client = openai_client(provider)
    unreadable = ProviderError(_("The provider's answer holds no vector for each text."))
    try:
        # The client's default is base64, which some compatible servers refuse.
        answer = client.embeddings.create(
            model=model, input=list(texts), encoding_format="float", timeout=timeout
        )
        # Gemini leaves out an index of 0.
        items = sorted(answer.data, key=lambda item: item.index or 0)
        vectors = [[float(number) for number in item.embedding] for item in items]
    except openai.APIStatusError as error:
        failure = ReportedFailure(error.body, error.status_code, error.response.headers)
        raise failure.explained(provider) from None
    except openai.APITimeoutError:
        raise TimeoutError from None
    except openai.APIConnectionError:
        raise ProviderError(_("The provider “%s” cannot be reached.") % provider.alias) from None
    except (AttributeError, TypeError, ValueError):
        raise unreadable from None
    if len(vectors) != len(texts):
        raise unreadable
    return vectors

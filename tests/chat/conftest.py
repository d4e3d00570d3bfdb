from tests.chat.signs import painter  # noqa: F401

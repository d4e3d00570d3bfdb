from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.db import connection

asgi = get_asgi_application()
wsgi = get_wsgi_application()

# djangocms-text and Stories query as they load, and forked workers must not share that connection.
connection.close()
connection.close_pool()  # type: ignore[attr-defined]

from tests.demo.site import example_site  # noqa: F401

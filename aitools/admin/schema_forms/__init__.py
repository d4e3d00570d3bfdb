"""Forms made from JSON Schemas: a tool's config, and its arguments."""

"""The example site as it would be deployed, on loopback: PostgreSQL, Redis, web servers, workers.

It starts everything itself, and only ever signals the processes that it started.
"""

"""The one path of a call: resolve, authorize, validate, approve, run, record, clear caches."""

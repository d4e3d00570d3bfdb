"""One task for many documents: planned by a model, reviewed by a person, taken back as one."""

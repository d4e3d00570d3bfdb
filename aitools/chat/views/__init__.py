"""Each view answers with a dictionary, which `endpoint` sends as JSON."""

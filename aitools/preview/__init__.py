"""“Show on the page”: a change that is not made yet, drawn where visitors would meet it."""

"""Makes the pictures in docs/images: `make screenshots`.

Chromium works a fresh copy of the example site. Only the model is staged: its answers come from
the tests' scripted server, so that every run gives the same pictures.
"""

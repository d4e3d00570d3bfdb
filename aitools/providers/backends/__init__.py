"""One module for each API that is built in, and the parts that they share."""

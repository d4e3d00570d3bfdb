"""Hands work to a colleague, who comments, sends it back or approves it under their own rights."""

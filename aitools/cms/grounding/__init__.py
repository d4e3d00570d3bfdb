"""Finds the sentences that a message is about, and corrects them."""

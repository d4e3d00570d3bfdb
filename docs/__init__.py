"""The manual, with the scripts that write its tables and take its pictures."""

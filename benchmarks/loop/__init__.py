"""The CPU time of one turn of the tool loop, beside other frameworks."""

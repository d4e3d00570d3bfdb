"""Test prompts: rehearsed runs, judged against what staff expect."""

"""What the content tools share: finding, rights, drafts, edits, history, caches and undo."""

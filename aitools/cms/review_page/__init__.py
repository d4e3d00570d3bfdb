"""The admin pages on which a change set is read, corrected, published and taken back."""

"""The model loop, its history and events, and the runners that drive it."""

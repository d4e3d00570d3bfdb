"""What change sets cost. Each module runs by itself: python -m benchmarks.change_sets.pace"""

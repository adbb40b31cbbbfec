from benchmarks.neighbours.run import main

__all__ = ["main"]

"""Measures ktrace against independent referees. scripts/bench runs it."""

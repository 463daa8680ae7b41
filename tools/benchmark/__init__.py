"""Measures lakegate against its peers. tools/bench runs it."""

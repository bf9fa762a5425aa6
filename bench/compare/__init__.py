"""Runs the benchmarks on Kindling and on its peers, one after the other, and prints the ratios."""

"""The demo, the benchmarks, the reference's generator and the install scripts. None is shipped."""

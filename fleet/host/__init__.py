"""The programs that Coop places on every host: standard library only, Python 3.9."""

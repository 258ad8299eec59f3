"""A driver for each engine. Only a connection process imports these."""

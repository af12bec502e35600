"""Files, cameras, data sets and the built-in drive, all as frames."""

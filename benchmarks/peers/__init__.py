"""Each peer as its own documentation uses it, as a script that is timed whole."""

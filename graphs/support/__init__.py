"""What both ``graphs`` and ``graphbias`` need: errors, progress, files and the cache."""

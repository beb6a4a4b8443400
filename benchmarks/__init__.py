"""Speed against peers, side by side. Run `make bench`."""

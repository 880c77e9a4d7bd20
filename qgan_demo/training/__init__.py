"""One training loop, the methods that it serves, and the run folder that it writes."""

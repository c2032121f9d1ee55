"""What people run: the command line, the HTTP service and the explorer page."""

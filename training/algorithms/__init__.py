"""What each algorithm learns: its weights, examples and schedule, whatever back end trains it."""

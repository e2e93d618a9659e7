"""goproxy's side within Python: it imports the users' modules, and runs them in forked workers."""

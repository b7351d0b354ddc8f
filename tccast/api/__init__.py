"""The public verbs, shared by Python, the command line and the app."""

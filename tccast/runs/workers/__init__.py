"""The programs that background jobs run."""

"""Starting, watching and ending background processes."""

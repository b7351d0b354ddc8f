"""Model adapters and their catalogue. Model libraries are imported only when fitting."""

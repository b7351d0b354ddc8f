"""The tables behind the pictures of a series. statsmodels is imported inside functions, as it takes a second."""

"""Models that fit each series alone. They use `import scipy`, whose parts load only when a fit needs them."""

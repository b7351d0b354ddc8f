"""The arithmetic behind the classical models. These modules import scipy, so a model imports them when it fits."""

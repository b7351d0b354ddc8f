"""The one trainer that all networks share. Its modules import torch."""

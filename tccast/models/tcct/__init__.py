"""Informer, TCCT, LogTrans and the vanilla Transformer, as models. Importing this package does not import torch."""

from tccast.models.tcct.model import Tcct, attention_maps

__all__ = ["Tcct", "attention_maps"]

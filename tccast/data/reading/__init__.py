"""From a file as people have it to a data set."""

from tccast.data.reading.journal import Ambiguous, ReadError
from tccast.data.reading.reader import Reading, read

__all__ = ["Ambiguous", "ReadError", "Reading", "read"]

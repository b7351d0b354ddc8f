"""The networks trained here, and the one trainer that they share. The models' own modules import no torch."""

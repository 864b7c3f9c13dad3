"""The library behind *Tangents and Residuals*."""

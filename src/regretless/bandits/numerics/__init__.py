"""The compiled helpers that policies share: selection, sampling, quadrature and regression."""

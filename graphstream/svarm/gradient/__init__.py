"""GradientSVARM: the paper's online algorithm."""

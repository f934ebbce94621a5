"""KernelSVARM: the default tracker."""

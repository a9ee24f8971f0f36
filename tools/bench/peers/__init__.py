"""Times PyTorch and other peers beside spate-bench-kernels, by the same method."""

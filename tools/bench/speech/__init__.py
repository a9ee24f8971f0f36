"""Times speech in and out beside the models' own PyTorch code, on random weights."""

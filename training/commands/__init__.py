"""The commands of training. They import torch only when they run."""

"""The network in torch, and everything that trains and exports it."""

"""An 8-bit copy of an exported model, calibrated to answer as the float one does."""

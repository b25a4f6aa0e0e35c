"""Where a model stops working, found by rendering on demand."""

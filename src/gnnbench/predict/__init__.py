"""Use a trained run: predictions, new links, forecasts and embeddings, as columns of a table."""

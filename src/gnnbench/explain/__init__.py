"""What a trained run relies on. Its inputs are changed, and its method is loaded on them and asked again."""

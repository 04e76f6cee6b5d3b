"""From what the user typed to checked, plain configs. The only layer that knows Hydra; no torch here."""

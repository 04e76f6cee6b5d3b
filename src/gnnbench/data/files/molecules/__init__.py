"""Tables of SMILES strings."""

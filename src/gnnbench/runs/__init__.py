"""Run folders: all that training leaves behind, and all that other commands read. No torch here."""

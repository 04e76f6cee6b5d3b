"""The command line. Only commands that train or predict import torch, and only once their input is checked."""

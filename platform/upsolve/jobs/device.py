import torch


def best_device() -> str:
    """Ask only inside a job: CUDA fails in a process forked after it was first touched."""
    return "cuda" if torch.cuda.is_available() else "cpu"

"""Keeps what Stable-Baselines3 has learned, so that a second run need not train again."""

import torch


def learn_or_load(model, steps, folder, name):
    """Without a `folder`, it only learns."""
    path = folder and folder / f"{name}-{steps}.pt"
    if path and path.exists():
        model.policy.load_state_dict(torch.load(path, weights_only=True))
        return model
    model.learn(steps)
    if path:
        folder.mkdir(parents=True, exist_ok=True)
        torch.save(model.policy.state_dict(), path)
    return model

"""OGBench's scripted controllers as skills, for the two OGBench examples."""

import numpy as np

import valuespace as vs

# A hand that moves less than this many metres in so many steps is stuck.
STUCK_DISTANCE, STUCK_STEPS = 0.015, 20
HOME, RETREAT_STEPS = np.array([0.4, 0.0, 0.33]), 12


class Scripted:
    """A controller that is stuck or late lets go, backs off and turns its hand. Otherwise the
    gripper would stay hooked in a locked handle, and a second try would go just like the first."""

    def __init__(self, oracle, targets, patience):
        self.oracle, self.targets, self.patience = oracle, targets, patience

    def start(self, observation, *objects, info):
        self.oracle.reset(observation, info)
        targets = self.targets(observation, *objects)
        self.aims = {f"privileged/target_{key}": it for key, it in targets.items()}
        self.path, self.retreated = [], 0

    def act(self, observation, *_, info):
        self.path.append(hand := info["proprio/effector_pos"])
        recent = self.path[-STUCK_STEPS:]
        is_stuck = len(recent) == STUCK_STEPS and np.ptp(recent, 0).max() < STUCK_DISTANCE
        if not (self.retreated or is_stuck or len(self.path) > self.patience):
            return self.oracle.select_action(observation, info | self.aims)
        self.retreated += 1
        if self.retreated <= RETREAT_STEPS / 2:
            self.turn = -1 if info["proprio/effector_yaw"][0] > 0 else 1
            return np.array([0, 0, 1, 0, -1.0])
        return np.array([*np.clip(20 * (HOME - hand), -1, 1), self.turn, -1])

    def finished(self, *_):
        return self.retreated >= RETREAT_STEPS if self.retreated else self.oracle.done


def scripted(name, oracle, targets, success, patience, types=()):
    """`targets` gives what the controller is to find in `info` during a run."""
    it = Scripted(oracle, targets, patience)
    keywords = {"start": it.start, "finished": it.finished, "success": success, "types": types}
    return vs.Skill(name, it.act, max_steps=patience + RETREAT_STEPS, **keywords)

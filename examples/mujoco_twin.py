"""The built-in agent drives another simulator, with no retraining: our tabletop rebuilt in MuJoCo.

The twin has the same furniture, robot, masses and force limits. Our own env only supplies each
episode's first scene. In the task, `swap`, the red block leaves the drawer and the blue one goes in.

python examples/mujoco_twin.py --episodes 100
"""

import argparse
import json
import time

import gymnasium as gym
import mujoco
import numpy as np

import valuespace as vs

CONTROL_PERIOD = 0.1
MAX_MOVE, MAX_TURN, MAX_GRIP_CHANGE, MAX_OPENING = 0.04, 0.3, 0.04, 0.08
REACH = np.array([[-0.48, -0.54, 0.016], [0.48, 0.34, 0.26]])
# The x, y and z ranges of each box, as in env/src/geometry.rs.
FIXED = [
    (-0.56, 0.56, -0.62, 0.56, -0.1, 0.0),
    (-5.0, 5.0, -5.0, 5.0, -1.0, -0.6),
    (-0.184, 0.184, 0.272, 0.522, 0.066, 0.078),
    (-0.184, -0.164, 0.272, 0.522, 0.0, 0.066),
    (0.164, 0.184, 0.272, 0.522, 0.0, 0.066),
    (-0.164, 0.164, 0.502, 0.522, 0.0, 0.066),
]
DRAWER = [
    (-0.16, 0.16, 0.26, 0.48, -0.04, 0.012),
    (-0.162, 0.162, 0.258, 0.27, -0.04, 0.064),
    (-0.162, 0.162, 0.47, 0.5, -0.04, 0.064),
    (-0.162, -0.15, 0.27, 0.47, -0.04, 0.064),
    (0.15, 0.162, 0.27, 0.47, -0.04, 0.064),
    (-0.08, 0.08, 0.21, 0.222, 0.044, 0.064),
    (-0.08, -0.068, 0.222, 0.258, 0.044, 0.064),
    (0.068, 0.08, 0.222, 0.258, 0.044, 0.064),
]
# Furniture passes through furniture, and the robot through itself.
FURNITURE = 'type="box" contype="1" conaffinity="6" friction=".6" mass="0"'
ROBOT = 'type="box" contype="2" conaffinity="5" friction="1.2" mass="0"'
BLOCK = 'type="box" contype="4" conaffinity="7" friction=".6" mass="0" size=".02 .02 .02"'
SOLVER, CONTACT = 'cone="elliptic"', 'solref=".005 1"'
MAX_STEPS, SETTLE_STEPS = 1000, 5
# Bodies by their numbers in the model.
JAWS, FIRST_BLOCK = (3, 2), 5


def words(numbers):
    return " ".join(map(str, numbers))


def boxes(ranges):
    corners = np.reshape(ranges, (-1, 3, 2))
    return "".join(
        f'<geom {FURNITURE} pos="{words(box.mean(1))}" size="{words(np.ptp(box, 1) / 2)}"/>'
        for box in corners
    )


def inertial(mass, inertia):
    return f'<inertial pos="0 0 0" mass="{mass}" diaginertia="{words([inertia] * 3)}"/>'


def jaw(side):
    """Ours weigh 0.4 kg each and carry themselves. Here most of that is in the carriage."""
    return f"""<body gravcomp="1">{inertial(0.1, 0.0005)}
      <joint name="jaw{side}" type="slide" axis="{side} 0 0" range="0 .04"
        armature=".3" damping="50"/>
      <geom {ROBOT} size=".0035 .009 .055" pos="{0.0035 * side} 0 .043"/>
      <geom {ROBOT} size=".0235 .012 .01" pos="{-0.0165 * side} 0 .108"/></body>"""


def block(pose, is_held):
    return f"""<body pos="{words(pose[:3])}" quat="{words(np.roll(pose[3:7], 1))}"
      sleep="{"allowed" if is_held else "init"}"><freejoint/>
      {inertial(0.15, 0.00016)}<geom {BLOCK}/></body>"""


def scene(poses, is_holding, timestep, solver, contact):
    blocks = "".join(block(pose, is_holding and i == 0) for i, pose in enumerate(poses))
    return f"""<mujoco>
      <option timestep="{timestep}" integrator="implicitfast" {solver} tolerance="1e-4">
        <flag sleep="enable"/></option>
      <default><geom {contact}/></default>
      <worldbody>{boxes(FIXED)}
        <body gravcomp="1">{inertial(0.6, 0.001)}
          <joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
          <joint name="z" type="slide" axis="0 0 1"/><joint name="yaw" axis="0 0 1"/>
          {jaw(1)}{jaw(-1)}</body>
        <body sleep="init">{inertial(0.5, 1)}{boxes(DRAWER)}
          <joint type="slide" axis="0 -1 0" range="0 .22" frictionloss="4"/></body>
        {blocks}</worldbody>
      <actuator>
        <velocity joint="x" kv="30" forcerange="-12 12"/>
        <velocity joint="y" kv="30" forcerange="-12 12"/>
        <velocity joint="z" kv="30" forcerange="-12 12"/>
        <velocity joint="yaw" kv=".1" forcerange="-.4 .4"/>
        <position joint="jaw1" kp="2000" forcerange="-10 10"/>
        <position joint="jaw-1" kp="2000" forcerange="-10 10"/>
      </actuator></mujoco>"""


class Twin:
    """One episode, from the scene of one of our observations."""

    def __init__(self, observation, is_holding=False, substeps=50, solver=SOLVER, contact=CONTACT):
        self.start = observation
        poses = observation[14:].reshape(-1, 23)
        xml = scene(poses, is_holding, CONTROL_PERIOD / substeps, solver, contact)
        self.model = mujoco.MjModel.from_xml_string(xml)
        self.data = mujoco.MjData(self.model)
        self.data.qpos[:6] = [*observation[:4], *[observation[4] / 2] * 2]
        self.substeps, self.grip, self.seconds = substeps, observation[5], 0.0

    def step(self, action):
        hand = self.data.qpos[:3]
        move = np.clip(hand + np.multiply(action[:3], MAX_MOVE), *REACH) - hand
        self.grip = np.clip(self.grip + action[4] * MAX_GRIP_CHANGE, 0, MAX_OPENING)
        self.data.ctrl[:4] = np.array([*move, action[3] * MAX_TURN]) / CONTROL_PERIOD
        self.data.ctrl[4:] = self.grip / 2
        began = time.perf_counter()
        mujoco.mj_step(self.model, self.data, self.substeps)
        self.seconds += time.perf_counter() - began

    def finger_forces(self):
        """`[bodies, 2]`: the force between each finger and each body."""
        forces, force = np.zeros((self.model.nbody, 2)), np.zeros(6)
        for index, bodies in enumerate(self.model.geom_bodyid[self.data.contact.geom]):
            for side, jaw in enumerate(JAWS):
                if jaw in bodies:
                    mujoco.mj_contactForce(self.model, self.data, index, force)
                    forces[bodies.sum() - jaw, side] += np.linalg.norm(force[:3])
        return forces

    def observation(self):
        """In the layout of `valuespace/Tabletop-v0`. Sizes, shapes and colours stay as they began."""
        position, velocity, forces = self.data.qpos, self.data.qvel, self.finger_forces()
        yaw, opening = (position[3] + np.pi) % (2 * np.pi) - np.pi, position[4:6].sum()
        hand = [*position[:3], yaw, opening, self.grip, *velocity[:4], *forces.sum(0)]
        blocks, poses = self.start[14:].reshape(-1, 23).copy(), position[7:].reshape(-1, 7)
        blocks[:, :3], blocks[:, 3:7] = poses[:, :3], np.roll(poses[:, 3:], -1, 1)
        blocks[:, 7:13], blocks[:, 21:] = velocity[7:].reshape(-1, 6), forces[FIRST_BLOCK:]
        # MuJoCo gives a free body's spin in its own frame.
        frames = self.data.xmat[FIRST_BLOCK:].reshape(-1, 3, 3)
        blocks[:, 10:13] = np.einsum("bij,bj->bi", frames, blocks[:, 10:13])
        return np.float32([*hand, position[6], velocity[6], *blocks.ravel()])


def is_swapped(observation):
    """By the tabletop's own tolerances: both blocks lie flat, at rest and let go."""
    travel, (blue, red) = observation[12], observation[14:].reshape(-1, 23)[:2]

    def lies_at(block, height):
        is_still = np.linalg.norm(block[7:10]) < 0.02 and block[21:].max() < 2
        return is_still and abs(block[2] - 0.02 - height) < 0.003

    is_inside = abs(blue[0]) < 0.15 and 0.27 < blue[1] + travel < 0.47 and lies_at(blue, 0.012)
    is_in_reach = np.all(red[:2] == red[:2].clip(*REACH[:, :2]))
    return bool(travel <= 0.01 and is_inside and is_in_reach and lies_at(red, 0))


def successes(episodes, first_seed=0):
    starts, controller = (
        gym.make("valuespace/Tabletop-v0", task="swap"),
        vs.Agent().controller(task="swap"),
    )
    for seed in range(first_seed, first_seed + episodes):
        twin = Twin(starts.reset(seed=seed)[0])
        controller.reset()
        for _ in range(MAX_STEPS):
            if (action := controller.act(twin.observation())) is None:
                break
            twin.step(action)
        for _ in range(SETTLE_STEPS):
            twin.step(np.zeros(5))
        yield is_swapped(twin.observation())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0, help="of the first episode")
    parser.add_argument("--episodes", type=int, default=100)
    flags = parser.parse_args()
    won = sum(successes(flags.episodes, flags.seed))
    print(json.dumps({"successes": won, "episodes": flags.episodes}))

"""The tabletop rebuilt in MuJoCo: the same furniture, robot, masses, force limits and starts.

It is favoured twice over. Only the time inside `mj_step` counts, and a block counts as held within
2 cm of the fingers' middle, where our own test allows 5 mm.
"""

import itertools
import time

import gymnasium as gym
import mujoco
import numpy as np

import valuespace  # noqa: F401

CONTROL_PERIOD, EPISODE_STEPS, SCENES = 0.1, 60, 200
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
SOLVERS = [
    f'solver="{solver}" {cone}'
    for solver in ("Newton", "CG", "PGS")
    for cone in ('cone="pyramidal"', 'cone="elliptic"', 'cone="elliptic" impratio="10"')
]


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


def scene(poses, is_holding, timestep, solver):
    blocks = "".join(block(pose, is_holding and i == 0) for i, pose in enumerate(poses))
    return f"""<mujoco>
      <option timestep="{timestep}" integrator="implicitfast" {solver} tolerance="1e-4">
        <flag sleep="enable"/></option>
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

    def __init__(self, observation, is_holding, substeps, solver):
        poses = observation[14:].reshape(-1, 23)
        xml = scene(poses, is_holding, CONTROL_PERIOD / substeps, solver)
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

    def shake(self):
        """Says whether the first block is still held."""
        for side in [1, 1, -1, -1] * (EPISODE_STEPS // 4):
            self.step([side, -side, 0.2, side, -1])
        is_stable = not any(warning.number for warning in self.data.warning)
        return is_stable and np.linalg.norm(self.data.qpos[7:10] - self.data.qpos[:3]) < 0.02


def starts(blocks, is_holding):
    """With `place_on_counter`, an episode begins with the first block in the hand."""
    skill = "place_on_counter" if is_holding else None
    env = gym.make("valuespace/Tabletop-v0", blocks=blocks, skill=skill)
    return [env.reset(seed=seed)[0] for seed in range(SCENES)]


def coarsest(solver):
    """The fewest substeps that hold the block in every scene."""
    scenes = starts(3, is_holding=True)
    for substeps in range(1, 21):
        if all(Twin(start, True, substeps, solver).shake() for start in scenes):
            return substeps
    return None


def steps_per_second(blocks, is_shaking, substeps, solver):
    rng, seconds = np.random.default_rng(0), 0.0
    for start in starts(blocks, is_shaking):
        twin = Twin(start, is_shaking, substeps, solver)
        if is_shaking:
            twin.shake()
        else:
            for action in rng.uniform(-1, 1, (EPISODE_STEPS, 5)):
                twin.step(action)
        seconds += twin.seconds
    return SCENES * EPISODE_STEPS / seconds


def best_rates():
    """For each kind of work, the most steps per second with any solver, and its substeps."""
    mujoco.set_mju_user_warning(lambda _: None)
    usable = [(substeps, solver) for solver in SOLVERS if (substeps := coarsest(solver))]
    return {
        work: max((steps_per_second(*work, *setting), *setting) for setting in usable)
        for work in itertools.product((3, 8), (False, True))
    }

//! Learns where the mover should go: a regression on the nearest edits that make the outcome hold.
//!
//! The skill is shown its answer as an input. A reward of 0 or 1 says little about where a small
//! target is, while edits, which need no physics, say it in a second or two.

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use valuespace_env::bearings::{doubled, relative};
use valuespace_env::geometry::heading;
use valuespace_env::{Scene, Type, Vec2, Vec3};
use valuespace_gym::Rng;
use valuespace_nn::loss::squared_error;
use valuespace_nn::{Learner, Mlp, decayed};

use super::call::{Anchor, Call, Things};
use super::edits::Editor;
use super::examples::Example;

/// A label is the mean of this many edits, with the weight falling over this many metres.
const EDITS: usize = 12;
const SOFTNESS: f32 = 0.03;
/// Metres. A spread below this counts as none.
const PRECISION: f32 = 0.004;
const HIDDEN: [usize; 2] = [64, 64];
const UPDATES: usize = 1500;
const BATCH: usize = 256;
/// A position, and three harmonics of a yaw.
pub(super) const OUTPUTS: usize = 9;

/// The unit vectors at once, twice and four times the angle of `direction`: for things with no
/// symmetry, for those that are the same both ways round, and for square ones.
pub(super) fn harmonics(direction: Vec2) -> [Vec2; 3] {
    [direction, doubled(direction), doubled(doubled(direction))]
}

/// How the network's outputs are read: as a position in the frame of `anchor`, standardised.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Readout {
    anchor: Anchor,
    centre: Vec3,
    scale: Vec3,
}

pub(super) struct Target {
    pub position: Vec3,
    /// Near zero if the yaw does not matter.
    pub harmonics: [Vec2; 3],
}

impl Readout {
    pub(super) fn target(&self, net: &Mlp, call: Call, things: Things) -> Result<Target> {
        let out = net.predict(&inputs(self.anchor, call, things))?;
        let position = call
            .frame(self.anchor, things)
            .to_table(self.centre + self.scale * Vec3::from_slice(&out));
        Ok(Target { position, harmonics: [3, 5, 7].map(|first| Vec2::from_slice(&out[first..])) })
    }
}

pub(super) fn inputs(anchor: Anchor, call: Call, things: Things) -> Vec<f32> {
    let (frame, mover) = (call.frame(anchor, things), call.mover(things).position);
    let mut inputs = [frame.to_local(mover) * 4.0, mover * 3.0].map(|it| it.to_array()).concat();
    inputs.extend(frame.forward.to_array());
    for (position, &of) in call.types.iter().enumerate() {
        let (pose, index) = (call.argument(position, things), call.arguments[position]);
        inputs.extend((frame.to_local(pose.position) * 4.0).to_array());
        // The mover's own yaw says nothing of the yaw that it should have.
        if Some(index) != call.block() || of != Type::Block {
            inputs.extend(harmonics(pose.forward).map(|it| it.to_array()).concat());
            inputs.extend(relative(pose.forward, frame.forward).to_array());
        }
        let size = if of == Type::Block {
            things.objects[index].size
        } else {
            things.furniture[index].size
        };
        inputs.extend((size * 5.0).to_array());
        // A drawer's pose is its tray's, which says nothing of where its cabinet is.
        inputs.extend(
            (of == Type::Drawer).then(|| things.furniture[index].drawer.travel * 10.0 - 1.0),
        );
    }
    inputs
}

/// A state on the way, and the edits nearest to it.
pub(super) struct Label {
    scene: Scene,
    arguments: [usize; 2],
    target: Target,
}

impl Label {
    pub fn draw(examples: &[Example], editor: &Editor, rng: &mut Rng) -> Result<Option<Self>> {
        let Some(example) = examples.choose(rng) else { return Ok(None) };
        let (arguments, call) = (example.arguments, editor.call(example.arguments));
        let scene = example.start(call, rng.random::<f32>().powi(2), rng);
        let (mover, mut edits) = (call.mover((&scene).into()).position, Vec::new());
        while edits.len() < EDITS
            && let Some(edit) = editor.find(&scene, arguments, 100, rng)?
        {
            edits.push(edit);
        }
        let weights =
            Vec::from_iter(edits.iter().map(|it| (-it.position.distance(mover) / SOFTNESS).exp()));
        let (total, mut target) = (
            weights.iter().sum::<f32>(),
            Target { position: Vec3::ZERO, harmonics: [Vec2::ZERO; 3] },
        );
        for (edit, weight) in edits.iter().zip(weights) {
            target.position += edit.position * weight / total;
            for (sum, part) in target.harmonics.iter_mut().zip(harmonics(heading(edit.yaw))) {
                *sum += part / edits.len() as f32;
            }
        }
        Ok((total > 0.0).then_some(Self { scene, arguments, target }))
    }
}

/// Chooses the anchor around which the labels spread least, and fits a network to the rest.
pub(super) fn learn(labels: &[Label], editor: &Editor, rng: &mut Rng) -> Result<(Readout, Mlp)> {
    let local = |anchor, it: &Label| {
        editor.call(it.arguments).frame(anchor, (&it.scene).into()).to_local(it.target.position)
    };
    let readouts = Anchor::ALL.map(|anchor| {
        let (points, count) =
            (labels.iter().map(|label| local(anchor, label)), labels.len() as f32);
        let centre = points.clone().sum::<Vec3>() / count;
        let spread = points.map(|point| (point - centre).abs()).sum::<Vec3>() / count;
        Readout { anchor, centre, scale: spread + PRECISION }
    });
    let volume = |it: &Readout| it.scale.element_product();
    let readout = readouts
        .into_iter()
        .min_by(|a, b| volume(a).total_cmp(&volume(b)))
        .expect("there are anchors");
    let row = |label: &Label| {
        let position = (local(readout.anchor, label) - readout.centre) / readout.scale;
        let outputs =
            [position.to_array().to_vec(), label.target.harmonics.map(|it| it.to_array()).concat()];
        (
            inputs(readout.anchor, editor.call(label.arguments), (&label.scene).into()),
            outputs.concat(),
        )
    };
    let rows = Vec::from_iter(labels.iter().map(row));
    let mut learner =
        Learner::new(Mlp::new(rows[0].0.len(), &HIDDEN, OUTPUTS, rng)).with_weight_decay(0.1);
    for update in 0..UPDATES {
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (row, output) in (0..BATCH).map(|_| &rows[rng.random_range(0..rows.len())]) {
            inputs.extend(row);
            outputs.extend(output);
        }
        learner.update(inputs, decayed(3e-3, update as f32 / UPDATES as f32), |out| {
            squared_error(out, outputs)
        })?;
    }
    Ok((readout, learner.net))
}

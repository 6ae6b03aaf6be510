//! t-SNE maps of the same moments, as a method's state and as raw observations.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_env::{
    Camera, Colour, DrawerPosition, Observe, Place, Scenario, Scene, Shift, Situation, Task, Vec3,
};
use valuespace_gym::{derive_seed, stream};
use valuespace_tabletop::Agent;
use valuespace_vfs::Skills;

use super::distance;
use crate::config::Config;
use crate::method::Method;
use crate::rollouts::{gather, scattered};
use crate::scaler::Scaler;

const ROLLOUTS: usize = 900;
const BLOCKS: usize = 2;
const DISTRACTORS: usize = 4;
const THUMBNAIL_SIZE: [usize; 2] = [280, 200];

/// The moments in which the drawer and each block are in the same places.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cluster {
    pub facts: Vec<String>,
    /// A base64 PNG of one of them.
    pub thumbnail: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MapPoint {
    pub cluster: usize,
    /// The gripper's position, seen from above.
    pub hand: [f32; 2],
    pub table_colour: Colour,
    /// On the state's map and, except in the image track, on the raw observations'.
    pub places: Vec<[f32; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Maps {
    /// The commonest first.
    pub clusters: Vec<Cluster>,
    pub points: Vec<MapPoint>,
}

impl Maps {
    pub fn new(agent: &Agent, method: &Method, config: &Config, seed: u64) -> Result<Self> {
        let (observe, sees) = (config.observe, config.observe == Observe::Pixels);
        let scenario = Scenario { observe, ..Scenario::of_task(Task::Stow, Some(BLOCKS))? }
            .with_distractors(DISTRACTORS)?
            .with_shifts(if sees { &Shift::VISUAL } else { &[] })?;
        let (count, seed) =
            (config.scaled(2 * ROLLOUTS, 20).min(ROLLOUTS), derive_seed(seed, "maps", 0));
        let rollouts =
            gather(agent, observe, seed, count, 1, |rng| scattered(scenario.clone(), rng))?;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        // One moment from each, or the raw map would only show which episode they came from.
        for (rollout, index) in rollouts.iter().zip(0..) {
            let scene = rollout.scene(1 + index % rollout.skills.len())?;
            if let Some(facts) = describe(&scene, &scenario.block_names()) {
                groups.entry(facts).or_default().push((rollout, scene));
            }
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|(_, moments)| Reverse(moments.len()));

        let (skills, mut clusters, mut points) = (method.skills(BLOCKS)?, Vec::new(), Vec::new());
        let (mut states, mut raw) = (Vec::new(), Vec::new());
        for (cluster, (facts, moments)) in groups.into_iter().enumerate() {
            clusters.push(Cluster { facts, thumbnail: thumbnail(&moments[0].1)? });
            for (rollout, scene) in moments {
                let (hand, observation) =
                    (scene.hand.position.truncate().into(), rollout.show(&scene));
                points.push(MapPoint {
                    cluster,
                    hand,
                    table_colour: scene.table_colour,
                    places: Vec::new(),
                });
                states.push(method.perception.perceive(skills.grounded(), &observation)?.state());
                raw.extend((!sees).then_some(observation));
            }
        }
        if !sees {
            let scaler = Scaler::fit(raw[0].len(), raw.iter().map(Vec::as_slice));
            raw.iter_mut().for_each(|observation| scaler.apply(observation));
        }
        for rows in [states, raw].iter().filter(|rows| !rows.is_empty()) {
            for (point, &place) in points.iter_mut().zip(embed(rows, seed).as_chunks().0) {
                point.places.push(place);
            }
        }
        Ok(Self { clusters, points })
    }
}

/// `None` for the rare moments with something between places.
fn describe(scene: &Scene, names: &[String]) -> Option<Vec<String>> {
    let situation = Situation::of(scene);
    let drawer = match situation.drawer(0) {
        DrawerPosition::Open => Some("drawer open".into()),
        DrawerPosition::Closed => Some("drawer closed".into()),
        DrawerPosition::Ajar => None,
    };
    let blocks = names.iter().zip(situation.places()).map(|(name, place)| match place {
        Place::Counter => Some(format!("{name} on counter")),
        Place::Drawer(_) => Some(format!("{name} in drawer")),
        Place::Hand => Some(format!("{name} held")),
        _ => None,
    });
    [drawer].into_iter().chain(blocks).collect()
}

fn embed(rows: &[Vec<f32>], seed: u64) -> Vec<f32> {
    let mut rng = stream(seed, "t-SNE", 0);
    let start: Vec<f32> = (0..2 * rows.len()).map(|_| rng.random_range(-1e-4..1e-4)).collect();
    bhtsne::tSNE::<f32, Vec<f32>, 2>::new(rows)
        .perplexity((rows.len() as f32 / 4.0).min(50.0))
        .learning_rate(40.0)
        .epochs(600)
        .initial_embedding(start)
        .barnes_hut(0.5, |a, b| distance(a, b))
        .embedding()
}

fn thumbnail(scene: &Scene) -> Result<String> {
    let ([width, height], mut png) = (THUMBNAIL_SIZE, Vec::new());
    let camera = Camera {
        eye: Vec3::new(0.15, -1.0, 1.0),
        field_of_view: 0.52,
        glass_roof: true,
        ..Camera::default()
    };
    let mut encoder = png::Encoder::new(&mut png, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .write_header()?
        .write_image_data(camera.render(scene, width, height)?.colour.as_flattened())?;
    Ok(BASE64_STANDARD.encode(png))
}

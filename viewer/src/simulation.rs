//! Runs one episode on its own thread, so that planning never stalls drawing.

use std::sync::Arc;

use anyhow::{Context, Result};
use crossbeam::channel::{Receiver, Sender, unbounded};
use valuespace::agent::{Agent, Episode};
use valuespace::cli::Setup;
use valuespace::dashboard::Legend;
use valuespace::recording::{Input, Moment, Recorder};

/// Asks for the next moment. There is none if the episode has ended and nothing is done to it.
pub(crate) struct Request {
    /// A moment to go back to first. Whatever followed it is forgotten.
    pub branch: Option<usize>,
    pub input: Input,
}

/// An episode that has begun. Dropping this ends its thread.
pub(crate) struct Simulation {
    pub legend: Legend,
    pub start: Moment,
    pub requests: Sender<Request>,
    pub replies: Receiver<Result<Option<Moment>>>,
}

/// Starts episode `index`. The answer comes once its scene is drawn and its goal is checked.
pub(crate) fn begin(agent: Arc<Agent>, setup: Setup, index: u64) -> Receiver<Result<Simulation>> {
    let (answer, answers) = unbounded();
    std::thread::spawn(move || {
        if let Err(error) = serve(&agent, &setup, index, &answer) {
            answer.send(Err(error)).ok();
        }
    });
    answers
}

fn serve(
    agent: &Agent,
    setup: &Setup,
    index: u64,
    answer: &Sender<Result<Simulation>>,
) -> Result<()> {
    let scenario = setup.scene.scenario(agent)?;
    let start = || Recorder::new(Episode::new(agent, &scenario, setup.settings(), index)?);
    let (mut recorder, mut inputs) = (start()?, Vec::new());
    let ((requests, inbox), (outbox, replies)) = (unbounded(), unbounded());
    let legend = Legend::of(recorder.episode());
    let simulation = Simulation { legend, start: recorder.now().clone(), requests, replies };
    answer.send(Ok(simulation)).ok().context("another episode was chosen")?;
    let mut step = |Request { branch, input }| {
        // Episodes repeat exactly, so the way back in time is to play the same inputs again.
        if let Some(moment) = branch {
            inputs.truncate(moment);
            recorder = start()?;
            inputs.iter().try_for_each(|input| recorder.step(input).map(drop))?;
        }
        if recorder.now().ending.is_some() && input == Input::default() {
            return Ok(None);
        }
        let moment = recorder.step(&input)?.clone();
        inputs.push(input);
        Ok(Some(moment))
    };
    for request in inbox {
        outbox.send(step(request)).ok();
    }
    Ok(())
}

//! The states that a model has predicted in this episode, as a graph, so none is predicted twice.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;

use crate::memory::key;
use crate::planner::{doubt, risk};
use crate::{Model, Plan, Query};

/// Above this many states the graph starts afresh, which bounds its memory.
const MAX_STATES: usize = 20_000;

pub(crate) type Node = usize;

pub(crate) struct Imagination {
    pub model: Box<dyn Model>,
    states: Vec<(Vec<f32>, Arc<[u32]>)>,
    nodes: HashMap<Arc<[u32]>, Node>,
    /// Where a skill leads, and its chance of success.
    edges: HashMap<(Node, usize), (Node, f32)>,
}

/// The graph as seen from the present state, for one decision.
pub(crate) struct Outlook<'a> {
    graph: &'a mut Imagination,
    pub query: Query<'a>,
    pub root: Node,
}

impl Imagination {
    pub fn new(model: Box<dyn Model>) -> Self {
        Self { model, states: Vec::new(), nodes: HashMap::default(), edges: HashMap::default() }
    }

    pub fn outlook<'a>(&'a mut self, query: Query<'a>) -> Outlook<'a> {
        // If states differ in more than their identity, what was predicted before is out of date.
        let is_stale = self.model.identity(query.state).len() < query.state.len();
        if is_stale || self.states.len() > MAX_STATES {
            (self.states, self.nodes, self.edges) = Default::default();
        }
        let root = self.intern(self.model.canonical(query.state));
        Outlook { graph: self, query, root }
    }

    fn edge(&mut self, node: Node, skill: usize) -> Result<(Node, f32)> {
        if let Some(&edge) = self.edges.get(&(node, skill)) {
            return Ok(edge);
        }
        let prediction = self.model.predict(&self.states[node].0, skill)?;
        let edge = (self.intern(prediction.state), prediction.chance);
        self.edges.insert((node, skill), edge);
        Ok(edge)
    }

    fn intern(&mut self, state: Vec<f32>) -> Node {
        let key: Arc<[u32]> = key(self.model.identity(&state)).into();
        *self.nodes.entry(key.clone()).or_insert_with(|| {
            self.states.push((state, key));
            self.states.len() - 1
        })
    }
}

impl Outlook<'_> {
    pub fn model(&self) -> &dyn Model {
        self.graph.model.as_ref()
    }

    /// The number of goal axes out of range.
    pub fn unmet(&self, node: Node) -> usize {
        self.query.goal.distance(&self.graph.states[node].0)
    }

    /// The goal axes that are in range.
    pub fn met(&self, node: Node) -> impl Iterator<Item = usize> {
        self.query.goal.met(&self.graph.states[node].0)
    }

    pub fn affords(&self, node: Node, skill: usize) -> bool {
        self.graph.model.affords(&self.graph.states[node].0, skill)
    }

    /// Where `skill` leads and what it costs: one run, plus its risk, plus what memory
    /// holds against it. `None` if it is not afforded or is ruled out.
    pub fn step(&mut self, node: Node, skill: usize) -> Result<Option<(Node, f32)>> {
        if !self.affords(node, skill) {
            return Ok(None);
        }
        let graph = &mut *self.graph;
        let Some(penalty) = self.query.memory.penalties_by_key(&graph.states[node].1)(skill) else {
            return Ok(None);
        };
        let (next, predicted) = graph.edge(node, skill)?;
        let observed =
            graph.model.observed_chance(self.query.state, skill).filter(|_| node == self.root);
        Ok(Some((next, 1.0 + penalty + risk(predicted) + doubt(observed, predicted))))
    }

    /// `None` if there are no skills.
    pub fn plan(self, skills: Vec<usize>) -> Result<Option<Plan>> {
        let Some(&first) = skills.first() else { return Ok(None) };
        let prediction = self.graph.model.predict(&self.graph.states[self.root].0, first)?;
        Ok(Some(Plan { predicted: Some(prediction.expected), ..Plan::of(skills) }))
    }
}

//! A Python function as an outcome, and the scene as that function sees it.

use std::sync::Arc;

use anyhow::{Result, bail};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use valuespace::env::facts::{is_gripped, is_in, is_left_alone, is_on, is_on_counter};
use valuespace::env::geometry::DRAWER_TRAVEL;
use valuespace::env::{self, Binding, Handling, Kind, Outcome, Predicate, Type, Vec3};

use crate::convert::one_of;
use crate::gil;

type Triple = (f32, f32, f32);

pub fn outcome(name: &str, types: &[String], function: Py<PyAny>) -> Result<Outcome> {
    let types = types.iter().map(|it| one_of("type of argument", it, &Type::ALL, Type::name));
    let (types, label) = (types.collect::<Result<Vec<_>>>()?, name.to_owned());
    Outcome::new(name, &types.clone(), move |binding| call(&function, &label, &types, binding))
}

fn call(function: &Py<PyAny>, name: &str, types: &[Type], binding: &Binding) -> Result<bool> {
    let scene = Arc::new(binding.scene.clone());
    gil::briefly(|py| {
        let mut arguments = vec![Bound::new(py, Scene(scene.clone()))?.into_any()];
        for (position, &of) in types.iter().enumerate() {
            let (scene, index) = (scene.clone(), binding.arguments[position]);
            arguments.push(match of {
                Type::Block => {
                    Bound::new(py, Block { scene, index, handling: binding.handling[position] })?
                        .into_any()
                }
                _ => Bound::new(py, Piece { scene, index })?.into_any(),
            });
        }
        let answer = function.bind(py).call1(PyTuple::new(py, arguments)?)?;
        match answer.extract::<f64>() {
            Ok(number @ (0.0 | 1.0)) => Ok(number == 1.0),
            _ => bail!("the function of `{name}` must return True or False, not {answer:?}"),
        }
    })
}

/// The table at one moment. Lengths are in metres, and angles in degrees.
#[pyclass(frozen, module = "valuespace")]
pub struct Scene(Arc<env::Scene>);

#[pymethods]
impl Scene {
    #[getter]
    fn hand(&self) -> Hand {
        let hand = &self.0.hand;
        let Vec3 { x, y, z } = hand.position;
        Hand { x, y, z, yaw: hand.yaw.to_degrees(), opening: hand.opening }
    }

    #[getter]
    fn blocks(&self) -> Vec<Block> {
        let block = |index| Block { scene: self.0.clone(), index, handling: Handling::default() };
        (0..self.0.block_count).map(block).collect()
    }

    #[getter]
    fn furniture(&self) -> Vec<Piece> {
        (0..self.0.furniture.len()).map(|index| Piece { scene: self.0.clone(), index }).collect()
    }
}

#[pyclass(frozen, get_all, module = "valuespace")]
pub struct Hand {
    x: f32,
    y: f32,
    z: f32,
    yaw: f32,
    opening: f32,
}

#[pyclass(frozen, eq, module = "valuespace")]
pub struct Block {
    scene: Arc<env::Scene>,
    index: usize,
    handling: Handling,
}

impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Block {
    fn object(&self) -> &env::Object {
        &self.scene.objects[self.index]
    }
}

#[pymethods]
impl Block {
    #[getter]
    fn x(&self) -> f32 {
        self.object().position.x
    }

    #[getter]
    fn y(&self) -> f32 {
        self.object().position.y
    }

    #[getter]
    fn z(&self) -> f32 {
        self.object().position.z
    }

    #[getter]
    fn yaw(&self) -> f32 {
        self.object().yaw().to_degrees()
    }

    #[getter]
    fn size(&self) -> Triple {
        self.object().size.into()
    }

    #[getter]
    fn on_counter(&self) -> bool {
        is_on_counter(self.object())
    }

    #[getter]
    fn at_rest(&self) -> bool {
        is_left_alone(self.object(), Vec3::ZERO)
    }

    #[getter]
    fn gripped(&self) -> bool {
        is_gripped(self.object())
    }

    #[getter]
    fn was_lifted(&self) -> bool {
        self.handling.was_lifted
    }

    #[getter]
    fn was_gripped(&self) -> bool {
        self.handling.was_gripped
    }

    fn is_on(&self, other: &Self) -> bool {
        is_on(self.object(), other.object())
    }

    fn is_in(&self, piece: &Piece) -> bool {
        is_in(self.object(), piece.piece())
    }

    fn distance(&self, other: &Self) -> f32 {
        self.object().distance_to(other.object())
    }
}

#[pyclass(frozen, module = "valuespace")]
pub struct Piece {
    scene: Arc<env::Scene>,
    index: usize,
}

impl Piece {
    fn piece(&self) -> &env::Piece {
        &self.scene.furniture[self.index]
    }

    /// For a drawer, the centre of its tray as it is now.
    fn centre(&self) -> Vec3 {
        self.piece().to_table(self.piece().inside().centre())
    }

    fn is_drawer_and(&self, predicate: Predicate) -> bool {
        self.piece().kind == Kind::Drawer && predicate.about(&[self.index]).holds(&self.scene)
    }
}

#[pymethods]
impl Piece {
    #[getter]
    fn kind(&self) -> &str {
        self.piece().kind.name()
    }

    #[getter]
    fn x(&self) -> f32 {
        self.centre().x
    }

    #[getter]
    fn y(&self) -> f32 {
        self.centre().y
    }

    #[getter]
    fn yaw(&self) -> f32 {
        self.piece().yaw().to_degrees()
    }

    #[getter]
    fn size(&self) -> Triple {
        self.piece().size.into()
    }

    #[getter]
    fn openness(&self) -> f32 {
        self.piece().drawer.travel / DRAWER_TRAVEL
    }

    #[getter]
    fn open(&self) -> bool {
        self.is_drawer_and(Predicate::DrawerOpen)
    }

    #[getter]
    fn closed(&self) -> bool {
        self.is_drawer_and(Predicate::DrawerClosed)
    }

    #[getter]
    fn locked(&self) -> bool {
        self.scene.furniture.is_locked(self.index)
    }

    #[getter]
    fn pressed(&self) -> bool {
        self.piece().is_pressed
    }

    fn offset(&self, block: &Block) -> (f32, f32) {
        (self.piece().to_local(block.object().position) - self.piece().inside().centre().truncate())
            .into()
    }
}

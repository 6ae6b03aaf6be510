//! A user's own fact: a name, typed arguments and a yes-or-no function of the scene.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::facts::{Predicate, Type, is_gripped};
use crate::piece::Piece;
use crate::scene::{Object, Scene};

pub const MAX_OUTCOMES: usize = 32;
const MAX_NAME: usize = 24;
const KEYWORDS: [&str; 5] = ["and", "or", "not", "all", "any"];
/// A block whose lowest point has risen by this much has been lifted.
pub(crate) const LIFTED: f32 = 0.01;

type Check = Arc<dyn Fn(&Binding) -> Result<bool> + Send + Sync>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    name: String,
    types: Vec<Type>,
    /// Files cannot hold a function.
    #[serde(skip)]
    check: Option<Check>,
}

impl Outcome {
    /// ```
    /// use valuespace_env::{Outcome, Type, facts::is_on_counter};
    ///
    /// let far_left = Outcome::new("far_left", &[Type::Block], |it| {
    ///     Ok(is_on_counter(it.block(0)) && it.block(0).position.x < -0.25)
    /// })?;
    /// assert_eq!(far_left.name(), "far_left");
    /// # anyhow::Ok(())
    /// ```
    pub fn new(
        name: &str,
        types: &[Type],
        holds: impl Fn(&Binding) -> Result<bool> + Send + Sync + 'static,
    ) -> Result<Self> {
        let name = name.trim().to_lowercase();
        let outcome = Self { name, types: types.into(), check: Some(Arc::new(holds)) };
        outcome.check_signature().map(|()| outcome)
    }

    /// Refuses a name that goals could not use, and too many arguments.
    pub fn check_signature(&self) -> Result<()> {
        let (name, count) = (self.name.as_str(), self.types.len());
        ensure!(
            name.len() <= MAX_NAME
                && name.starts_with(|it: char| it.is_ascii_lowercase())
                && name.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '_')),
            "a skill's name has up to {MAX_NAME} letters, digits or `_`, and starts with a letter, unlike {:?}",
            format!("{name:.40}")
        );
        let mut taken =
            Predicate::BUILT_IN.iter().flat_map(|it| [it.name(), it.word()]).chain(KEYWORDS);
        ensure!(
            taken.all(|it| it != name),
            "`{name}` already means something in goals: choose another name"
        );
        ensure!(count <= 2, "`{name}` takes {count} arguments; the limit is 2");
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// False for one that was loaded from a file.
    pub fn has_function(&self) -> bool {
        self.check.is_some()
    }

    /// Whether it holds of these things, after a run that has handled them so.
    pub fn holds(
        &self,
        scene: &Scene,
        arguments: [usize; 2],
        handling: [Handling; 2],
    ) -> Result<bool> {
        let check = self.check.as_ref();
        let check =
            check.with_context(|| format!("the function of `{}` was not given", self.name))?;
        check(&Binding { scene, arguments, handling })
    }
}

/// Functions cannot be compared.
impl PartialEq for Outcome {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.types) == (&other.name, &other.types)
    }
}

impl fmt::Debug for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let types = Vec::from_iter(self.types.iter().map(|it| it.name()));
        write!(f, "{}({})", self.name, types.join(", "))
    }
}

/// What has been done to a block since a skill's run began. Outside a run, nothing has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handling {
    /// It has been in the air, or has changed its level, by a centimetre.
    pub was_lifted: bool,
    /// The fingers have squeezed it.
    pub was_gripped: bool,
}

impl Handling {
    /// Call this on every control step. `start` is the scene in which the run began.
    pub fn watch(&mut self, block: usize, start: &Scene, scene: &Scene) {
        let (before, now) = (&start.objects[block], &scene.objects[block]);
        let is_squeezed = is_gripped(now) && scene.hand.grip_target < scene.hand.opening - 0.002;
        let began_in_air = is_gripped(before) && before.bottom() > LIFTED;
        self.was_lifted |= began_in_air || (now.bottom() - before.bottom()).abs() > LIFTED;
        self.was_gripped |= is_squeezed;
    }
}

/// What an outcome's function is given: the scene, and the things that its arguments stand for.
pub struct Binding<'a> {
    pub scene: &'a Scene,
    /// Each is an index among the scene's objects or its furniture, by its type.
    pub arguments: [usize; 2],
    pub handling: [Handling; 2],
}

impl Binding<'_> {
    /// The argument at this position, which must be a block.
    pub fn block(&self, position: usize) -> &Object {
        &self.scene.objects[self.arguments[position]]
    }

    /// The argument at this position, which must be furniture.
    pub fn piece(&self, position: usize) -> &Piece {
        &self.scene.furniture[self.arguments[position]]
    }
}

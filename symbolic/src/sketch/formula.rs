//! The choice of features and rules, as a satisfiability problem with two costs.

use anyhow::Result;
use rustsat::encodings::pb::{BoundUpper, BoundUpperIncremental, GeneralizedTotalizer};
use rustsat::instances::{BasicVarManager, ManageVars};
use rustsat::solvers::{Solve, SolveIncremental, SolverResult};
use rustsat::types::{Lit, TernaryVal};

use super::{Rule, Trait, Traits};
use crate::Map;

/// The conflicts that the solver may spend on one question. Unlike a time limit, it repeats.
const MAX_CONFLICTS: usize = 20_000;

#[derive(Default)]
struct Patience {
    conflicts: usize,
}

impl batsat::Callbacks for Patience {
    fn on_new_clause(&mut self, _: &[batsat::Lit], kind: batsat::ClauseKind) {
        self.conflicts += usize::from(matches!(kind, batsat::ClauseKind::Learnt));
    }

    fn stop(&self) -> bool {
        self.conflicts > MAX_CONFLICTS
    }
}

/// What is made small, in this order.
#[derive(Clone, Copy)]
pub enum Size {
    /// The summed complexity of the features in use.
    Features,
    /// The traits that rules reject.
    Wording,
}

/// A pair of states, as the traits of every feature across it.
pub type Pair = Vec<Traits>;

pub struct Formula {
    solver: rustsat_batsat::Solver<Patience>,
    variables: BasicVarManager,
    /// `[rule][feature][trait]`
    rejects: Vec<Vec<[Lit; 5]>>,
    complexities: Vec<usize>,
    sizes: [GeneralizedTotalizer; 2],
    /// Literals that make some rule accept a pair, and that make none accept it.
    verdicts: Map<(Pair, bool), Lit>,
}

impl Formula {
    pub fn new(rules: usize, complexities: Vec<usize>) -> Result<Self> {
        let mut variables = BasicVarManager::default();
        let mut row =
            || complexities.iter().map(|_| Trait::ALL.map(|_| variables.new_lit())).collect();
        let rejects: Vec<Vec<[Lit; 5]>> = (0..rules).map(|_| row()).collect();
        let used: Vec<Lit> = complexities.iter().map(|_| variables.new_lit()).collect();
        let sizes = [
            used.iter().copied().zip(complexities.iter().copied()).collect(),
            rejects.iter().flatten().flatten().map(|&reject| (reject, 1)).collect(),
        ];
        let (solver, verdicts) = Default::default();
        let mut formula = Self { solver, variables, rejects, complexities, sizes, verdicts };
        for rule in formula.rejects.clone() {
            for (rejects, &used) in rule.into_iter().zip(&used) {
                rejects.into_iter().try_for_each(|reject| formula.require([!reject, used]))?;
            }
        }
        (0..rules).try_for_each(|rule| formula.require_an_end(rule))?;
        Ok(formula)
    }

    /// At least one of `literals` holds.
    pub fn require(&mut self, literals: impl IntoIterator<Item = Lit>) -> Result<()> {
        self.solver.add_clause(literals.into_iter().collect())
    }

    /// A literal that makes all of `literals` hold.
    fn all(&mut self, literals: impl IntoIterator<Item = Lit>) -> Result<Lit> {
        let all = self.variables.new_lit();
        literals.into_iter().try_for_each(|literal| self.require([!all, literal]))?;
        Ok(all)
    }

    /// Makes a rule fire only finitely often once the earlier ones have stopped, in any scene. It
    /// moves some feature one way, and a later rule either never moves that back, or applies on
    /// the other side of a feature that no rule from this one on changes.
    fn require_an_end(&mut self, rule: usize) -> Result<()> {
        use Trait::*;
        let (rejects, features) = (self.rejects.clone(), 0..self.complexities.len());
        let reject = |rule: usize, feature: usize, one: Trait| rejects[rule][feature][one as usize];
        let mut apart = Vec::new();
        for later in rule + 1..rejects.len() {
            let is_apart = self.variables.new_lit();
            let mut ways = vec![!is_apart];
            for (feature, [ours, theirs]) in (features.clone())
                .flat_map(|it| [(it, [WasZero, WasPositive]), (it, [WasPositive, WasZero])])
            {
                let frozen = (rule..rejects.len())
                    .flat_map(|other| [Falls, Rises].map(|one| reject(other, feature, one)));
                let sides = [reject(rule, feature, ours), reject(later, feature, theirs)];
                ways.push(self.all(frozen.chain(sides))?);
            }
            self.require(ways)?;
            apart.push((later, is_apart));
        }
        let mut ways = Vec::new();
        for (feature, back) in features.flat_map(|it| [(it, Rises), (it, Falls)]) {
            let way = self.all([reject(rule, feature, Stays), reject(rule, feature, back)])?;
            for &(later, is_apart) in &apart {
                self.require([!way, reject(later, feature, back), is_apart])?;
            }
            ways.push(way);
        }
        self.require(ways)
    }

    /// A literal that makes the sketch accept `pair`, or reject it.
    pub fn verdict(&mut self, pair: Pair, is_accepted: bool) -> Result<Lit> {
        let key = (pair, is_accepted);
        if let Some(&literal) = self.verdicts.get(&key) {
            return Ok(literal);
        }
        let verdict = self.variables.new_lit();
        let mut accepting = vec![!verdict];
        for rule in 0..self.rejects.len() {
            let objections: Vec<Lit> = (self.rejects[rule].iter().zip(&key.0))
                .flat_map(|(rejects, traits)| traits.iter().map(|one| rejects[one as usize]))
                .collect();
            if is_accepted {
                accepting.push(self.all(objections.into_iter().map(|objection| !objection))?);
            } else {
                self.require(objections.into_iter().chain([!verdict]))?;
            }
        }
        if is_accepted {
            self.require(accepting)?;
        }
        self.verdicts.insert(key, verdict);
        Ok(verdict)
    }

    /// Rules within the limit on each size, or `None` if there are none or they are too hard to find.
    pub fn solve(&mut self, limits: [Option<usize>; 2]) -> Result<Option<Vec<Rule>>> {
        let mut assumptions = Vec::new();
        for (size, limit) in self.sizes.iter_mut().zip(limits) {
            let Some(limit) = limit else { continue };
            size.encode_ub_change(limit..=limit, &mut self.solver, &mut self.variables)?;
            assumptions.extend(size.enforce_ub(limit)?);
        }
        self.solver.batsat_mut().cb_mut().conflicts = 0;
        if self.solver.solve_assumps(&assumptions)? != SolverResult::Sat {
            return Ok(None);
        }
        let holds = |literal| self.solver.lit_val(literal).is_ok_and(|it| it == TernaryVal::True);
        let traits = |rejects: &[Lit; 5]| {
            Trait::ALL.into_iter().filter(|&it| holds(rejects[it as usize])).collect()
        };
        Ok(Some(self.rejects.iter().map(|rule| Rule(rule.iter().map(traits).collect())).collect()))
    }

    pub fn size(&self, size: Size, rules: &[Rule]) -> usize {
        let of_feature = |feature: usize| {
            let rejected: usize = rules.iter().map(|rule| rule.0[feature].iter().count()).sum();
            match size {
                Size::Features => self.complexities[feature] * rejected.min(1),
                Size::Wording => rejected,
            }
        };
        (0..self.complexities.len()).map(of_feature).sum()
    }
}

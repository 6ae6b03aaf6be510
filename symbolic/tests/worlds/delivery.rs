//! A courier on a grid, who carries one package at a time to one cell.

use std::collections::BTreeSet;

use rand::RngExt;
use valuespace_gym::{Rng, stream};
use valuespace_symbolic::Theory;

use crate::{World, numbers};

#[derive(Clone)]
struct Delivery {
    side: usize,
    courier: usize,
    /// Each one's cell, or `None` while it is carried.
    packages: Vec<Option<usize>>,
}

impl Delivery {
    /// With its goal.
    fn random(side: usize, packages: usize, rng: &mut Rng) -> (Self, Vec<String>) {
        let mut cell = || rng.random_range(0..side * side);
        let (courier, depot) = (cell(), cell());
        let goal = (0..packages).map(|package| format!("drop(p{package}, c{depot})")).collect();
        (Self { side, courier, packages: (0..packages).map(|_| Some(cell())).collect() }, goal)
    }

    fn neighbours(&self, cell: usize) -> impl Iterator<Item = usize> + use<> {
        let side = self.side;
        let distance =
            move |to: usize| (cell % side).abs_diff(to % side) + (cell / side).abs_diff(to / side);
        (0..side * side).filter(move |&to| distance(to) == 1)
    }

    /// GroundedSkills that are never run, and always done.
    fn roads(&self) -> impl Iterator<Item = String> {
        (0..self.side.pow(2))
            .flat_map(|a| self.neighbours(a).map(move |b| format!("road(c{a}, c{b})")))
    }
}

impl World for Delivery {
    fn names(&self) -> Vec<String> {
        let (cells, packages) = (0..self.side.pow(2), 0..self.packages.len());
        let drops =
            packages.clone().flat_map(|p| cells.clone().map(move |c| format!("drop(p{p}, c{c})")));
        (cells.clone().map(|cell| format!("go(c{cell})")))
            .chain(packages.map(|package| format!("take(p{package})")))
            .chain(drops)
            .chain(self.roads())
            .collect()
    }

    fn done(&self) -> BTreeSet<String> {
        let packages = self.packages.iter().enumerate().map(|(package, cell)| match cell {
            Some(cell) => format!("drop(p{package}, c{cell})"),
            None => format!("take(p{package})"),
        });
        packages.chain([format!("go(c{})", self.courier)]).chain(self.roads()).collect()
    }

    fn possible(&self) -> Vec<String> {
        let mut skills: Vec<_> =
            self.neighbours(self.courier).map(|it| format!("go(c{it})")).collect();
        for (package, cell) in self.packages.iter().enumerate() {
            if cell.is_none() {
                skills.push(format!("drop(p{package}, c{})", self.courier));
            } else if *cell == Some(self.courier) && !self.packages.contains(&None) {
                skills.push(format!("take(p{package})"));
            }
        }
        skills
    }

    fn run(&mut self, skill: &str, _: &mut Rng) {
        match (&skill[..2], &numbers(skill)[..]) {
            ("go", &[cell]) => self.courier = cell,
            (_, numbers) => self.packages[numbers[0]] = numbers.get(1).copied(),
        }
    }
}

fn sketch_solves_larger_grids(width: usize, seed: u64) {
    let rng = &mut stream(seed, "delivery", 0);
    let logs: Vec<_> = (0..30).map(|_| Delivery::random(3, 2, rng).0.trajectory(50, rng)).collect();
    let mut theory = Theory::learn(&logs).unwrap();
    let mut small = |(side, packages)| {
        let (world, goal) = Delivery::random(side, packages, rng);
        world.problem(&goal)
    };
    let problems = [(3, 1), (3, 2), (4, 2)].repeat(3).into_iter().map(&mut small);
    theory.learn_sketch(&problems.collect::<Vec<_>>(), width).unwrap();
    for (side, packages) in [(6, 3), (8, 5), (10, 8)].repeat(5) {
        let (world, goal) = Delivery::random(side, packages, rng);
        let plan = theory.solve_by_sketch(&world.problem(&goal)).unwrap();
        assert!(plan.is_some_and(|plan| world.solves_with(&plan, &goal, rng)), "{theory}");
    }
}

#[test]
fn a_sketch_of_width_1_solves_larger_grids() {
    (0..2).for_each(|seed| sketch_solves_larger_grids(1, seed));
}

#[test]
fn a_policy_of_width_0_solves_larger_grids() {
    (0..2).for_each(|seed| sketch_solves_larger_grids(0, seed));
}

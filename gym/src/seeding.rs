//! One seed feeds many independent random streams, each named by its purpose.

use rand::{Rng as _, SeedableRng};

/// A generator whose output is the same on every platform and whose state can be saved.
pub type Rng = rand_pcg::Pcg64Mcg;

/// The seed of the `index`-th use of `seed` for `purpose`.
pub fn derive_seed(seed: u64, purpose: &str, index: u64) -> u64 {
    let scramble = |value: u64| Rng::seed_from_u64(value).next_u64();
    let words = purpose.bytes().map(u64::from).chain([index]);
    words.fold(scramble(seed), |state, word| scramble(state ^ word))
}

/// The random stream of the `index`-th use of `seed` for `purpose`.
pub fn stream(seed: u64, purpose: &str, index: u64) -> Rng {
    Rng::seed_from_u64(derive_seed(seed, purpose, index))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn neighbouring_seeds_purposes_and_indices_never_collide() {
        let mut seen = BTreeSet::new();
        for seed in [0, 1, 2, u64::MAX] {
            for purpose in ["reset", "weights"] {
                for index in 0..100 {
                    assert!(seen.insert(derive_seed(seed, purpose, index)));
                }
            }
        }
    }
}

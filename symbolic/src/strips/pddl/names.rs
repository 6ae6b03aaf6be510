//! Names that are legal in PDDL and differ from one another, whatever users called things.

use std::collections::HashSet;

/// Words that PDDL or one of its readers keeps for itself, and those that our files bring.
const RESERVED: &str = "and or not imply exists forall when either object number define domain \
    problem requirements strips typing types constants predicates functions constraints action \
    parameters vars precondition effect objects init goal metric minimize maximize length serial \
    parallel derived axiom durative-action duration condition event process constraint \
    at over start end all always sometime within at-most-once sometime-after sometime-before \
    always-within hold-during hold-after preference is-violated total-time total-cost \
    increase decrease assign scale-up scale-down undefined oneof unknown observe probabilistic \
    true false nil abs sqrt exp log ln sin cos tan asin acos atan atan2 min max mod int integer \
    real float bool boolean inf infinity nan dummypred reach-goal differ valuespace task";

pub(super) struct Namer(HashSet<String>);

impl Namer {
    pub fn new() -> Self {
        Self(RESERVED.split(' ').map(Into::into).collect())
    }

    pub fn name(&mut self, wish: &str) -> String {
        let legal = |it: char| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' };
        let mut stem: String = wish.to_ascii_lowercase().chars().map(legal).collect();
        if !stem.starts_with(|it: char| it.is_ascii_alphabetic()) {
            stem.insert(0, 'x');
        }
        let mut names =
            [stem.clone()].into_iter().chain((2..).map(|count| format!("{stem}-{count}")));
        names.find(|name| self.0.insert(name.clone())).expect("the names never run out")
    }
}

/// Whether `word`, in a plan, means `name`. People write a keyword without the number that it got.
pub(super) fn means(word: &str, name: &str) -> bool {
    word == name
        || (name.strip_suffix("-2") == Some(word) && RESERVED.split(' ').any(|it| it == word))
}

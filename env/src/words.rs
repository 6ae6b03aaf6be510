//! Matching the words people type against the ones that are valid.

use anyhow::{Result, anyhow};

/// Words that people use for ours. One is suggested only where ours is valid.
const SYNONYMS: [(&str, &[&str]); 26] = [
    ("drawer_open", &["open_drawer"]),
    ("drawer_closed", &["close_drawer", "drawer_shut"]),
    ("open", &["opened", "open_drawer"]),
    ("closed", &["close", "shut", "close_drawer"]),
    ("pressed", &["press", "pushed"]),
    ("holding", &["pick", "pick_up", "hold", "held", "grasp", "grasped", "in_hand"]),
    ("in_drawer", &["place_in_drawer", "stow", "stowed"]),
    (
        "in",
        &["inside", "place_in_drawer", "place_in_bin", "place_in_region", "in_bin", "in_region"],
    ),
    ("on_counter", &["place_on_counter", "on_table"]),
    ("on", &["stack", "stacked", "on_top", "on_top_of", "above"]),
    ("near", &["move_near", "next_to", "beside", "close_to"]),
    ("box", &["cube", "cuboid"]),
    ("ball", &["sphere"]),
    ("mass", &["weight"]),
    ("position", &["pos", "location", "xy"]),
    ("yaw", &["rotation", "angle", "orientation"]),
    ("size", &["dimensions", "width", "height", "depth", "radius"]),
    ("shape", &["type", "kind"]),
    ("kind", &["type", "shape"]),
    ("locked_by", &["lock", "locked", "button"]),
    ("region", &["area", "zone", "mat"]),
    ("start", &["init", "initial"]),
    ("goal", &["target"]),
    ("blocks", &["cubes"]),
    ("objects", &["obstacles"]),
    ("purple", &["violet"]),
];

/// The index of `word` among `valid`, whatever its case. An error lists the valid words, and
/// suggests one only if `word` is another word for it, or a slip in typing it.
pub(crate) fn look_up(kind: &str, word: &str, valid: &[impl AsRef<str>]) -> Result<usize> {
    let word = word.trim().to_lowercase();
    let valid: Vec<&str> = valid.iter().map(AsRef::as_ref).collect();
    valid.iter().position(|&candidate| candidate == word).ok_or_else(|| {
        let shown: String = word.chars().take(40).collect();
        // Blocks have users' own names, for which we know no other words.
        let meant = synonym(&shown, &valid).filter(|_| kind != "block");
        let hint = match (meant, mistyped(&shown, &valid)) {
            (Some(meant), _) => format!(": write `{meant}`"),
            (_, Some(nearest)) => format!(": the nearest is `{nearest}`"),
            _ => String::new(),
        };
        anyhow!("unknown {kind} {shown:?}{hint} (valid here: {})", valid.join(", "))
    })
}

fn synonym(word: &str, valid: &[&str]) -> Option<&'static str> {
    let bare = |word: &str| word.replace(['_', '-', ' '], "");
    let fits = |(ours, theirs): &(&str, &[&str])| {
        valid.contains(ours) && theirs.iter().any(|it| bare(it) == bare(word))
    };
    SYNONYMS.into_iter().find(fits).map(|(ours, _)| ours)
}

/// The only valid word that is closest, if it takes one slip, or two in a word that starts alike.
fn mistyped<'a>(word: &str, valid: &[&'a str]) -> Option<&'a str> {
    let slips = |candidate: &str| strsim::damerau_levenshtein(candidate, word);
    let fewest = valid.iter().map(|it| slips(it)).min()?;
    let [nearest] = Vec::from_iter(valid.iter().filter(|it| slips(it) == fewest))[..] else {
        return None;
    };
    let shortest = nearest.chars().count().min(word.chars().count());
    let starts_alike = nearest.chars().take(2).eq(word.chars().take(2));
    let allowed = usize::from(shortest >= 2) + usize::from(shortest >= 4 && starts_alike);
    (fewest <= allowed).then_some(nearest)
}

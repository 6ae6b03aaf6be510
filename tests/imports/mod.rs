//! Which modules of a crate use which, read from the paths in its source.
//!
//! Only siblings are compared. A module stands for all that is inside it, and may share items with
//! its own submodules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const MAX_HOPS: usize = 8;

/// The names from the crate's root down to a module or an item.
type Names = Vec<String>;

/// For each file's module, the paths in it.
pub struct Crate(BTreeMap<Names, Vec<Names>>);

impl Crate {
    pub fn read(source: &Path) -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.add(source, &[]);
        modules
    }

    fn add(&mut self, folder: &Path, parent: &[String]) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_stem().unwrap().to_str().unwrap();
            let is_parent = ["lib", "mod"].contains(&name);
            let module = [parent, &Vec::from_iter((!is_parent).then(|| name.into()))].concat();
            if path.is_dir() {
                self.add(&path, &module);
            } else if path.extension().is_some_and(|it| it == "rs") {
                self.0.insert(module, paths(&fs::read_to_string(&path).unwrap()));
            }
        }
    }

    /// The module that defines what `path` means in `module`, following any imports by that name.
    fn resolve(&self, module: &[String], path: &[String], hops: usize) -> Names {
        let Some((first, rest)) = path.split_first() else { return module.into() };
        let child = [module, std::slice::from_ref(first)].concat();
        match first.as_str() {
            "crate" => self.resolve(&[], rest, hops),
            "super" => self.resolve(&module[..module.len().saturating_sub(1)], rest, hops),
            "self" => self.resolve(module, rest, hops),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest, hops),
            _ => {
                let is_import =
                    |other: &&Names| other.last() == Some(first) && self.is_ours(module, other);
                let import = self.0.get(module).and_then(|paths| paths.iter().find(is_import));
                // One that leads back here names an item of this module.
                let import = import.filter(|import| import[..] != *path && hops < MAX_HOPS);
                import.map_or(module.into(), |import| self.resolve(module, import, hops + 1))
            }
        }
    }

    fn is_ours(&self, module: &[String], path: &[String]) -> bool {
        ["crate", "super", "self"].contains(&path[0].as_str())
            || self.0.contains_key(&[module, &path[..1]].concat())
    }

    /// One circle, as `a -> b -> a`, for each module that is the first of some circle by name.
    pub fn circles(&self) -> Vec<String> {
        let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (module, paths) in &self.0 {
            for path in paths.iter().filter(|path| self.is_ours(module, path)) {
                let used = self.resolve(module, path, 0);
                if let Some(fork) = module.iter().zip(&used).position(|(a, b)| a != b) {
                    let [from, to] = [module, &used].map(|it| it[..=fork].join("::"));
                    uses.entry(from).or_default().insert(to);
                }
            }
        }
        uses.keys().filter_map(|first| circle_from(first, &uses)).collect()
    }
}

/// The shortest way back to `first` through modules that come after it.
fn circle_from(first: &str, uses: &BTreeMap<String, BTreeSet<String>>) -> Option<String> {
    let (mut trails, mut done) = (vec![(first, first.to_string())], 0);
    while let Some((module, trail)) = trails.get(done).cloned() {
        for next in uses.get(module).into_iter().flatten() {
            let trail = format!("{trail} -> {next}");
            if next == first {
                return Some(trail);
            }
            if next.as_str() > first && trails.iter().all(|(seen, _)| seen != next) {
                trails.push((next, trail));
            }
        }
        done += 1;
    }
    None
}

/// Every path of two or more names outside comments and tests, with `use` lists spelt out.
fn paths(text: &str) -> Vec<Names> {
    let code = text.split("#[cfg(test)]\nmod tests").next().unwrap_or_default();
    let code = code.lines().filter_map(|line| line.split("//").next());
    let code = Vec::from_iter(code).join("\n");
    let is_letter = |it: char| it.is_alphanumeric() || it == '_';
    // For each open brace, the names before it if it belongs to a `use` list.
    let (mut paths, mut path, mut prefixes) = (Vec::new(), Names::new(), vec![Names::new()]);
    for piece in code.replace("::", "→").split_inclusive(|it| !is_letter(it)) {
        let name = piece.trim_end_matches(|it| !is_letter(it));
        path.extend((!name.is_empty()).then(|| name.into()));
        if piece.ends_with('→') {
            continue;
        }
        let whole = [&prefixes[prefixes.len() - 1][..], &std::mem::take(&mut path)].concat();
        if !name.is_empty() && whole.len() > 1 {
            paths.push(whole.clone());
        }
        match piece.chars().last() {
            Some('{') => prefixes.push(if name.is_empty() { whole } else { Names::new() }),
            Some('}') if prefixes.len() > 1 => drop(prefixes.pop()),
            _ => {}
        }
    }
    paths
}

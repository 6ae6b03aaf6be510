//! Each crate stays ignorant of what docs/architecture.md says it must never see, and its modules
//! do not import each other in circles.

mod imports;

use std::path::Path;
use std::process::Command;

/// The names of everything that a package's library links, directly or not.
fn dependencies(package: &str) -> Vec<String> {
    let arguments =
        ["tree", "--locked", "--edges", "normal", "--prefix", "none", "--package", package];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .filter_map(|line| line.split(' ').next())
        .map(String::from)
        .collect()
}

#[test]
fn no_crate_depends_on_what_it_must_never_see() {
    for (package, needs, never) in [
        ("valuespace-gym", "crossbeam", &["rapier", "candle"][..]),
        ("valuespace-env", "rapier3d", &["candle"]),
        ("valuespace-nn", "candle-core", &["rapier"]),
        ("valuespace-vfs", "valuespace-gym", &["rapier"]),
        ("valuespace-skills", "candle-core", &["rapier"]),
        (
            "valuespace-planners",
            "valuespace-vfs",
            &["rapier", "valuespace-env", "valuespace-skills"],
        ),
        ("valuespace-symbolic", "valuespace-planners", &["rapier", "valuespace-env"]),
        ("valuespace-agent", "valuespace-skills", &["rapier", "valuespace-env"]),
        ("valuespace-perception", "valuespace-env", &["bevy", "valuespace-planners"]),
        ("valuespace-tabletop", "valuespace-agent", &["bevy"]),
        ("valuespace-render", "tiny-skia", &["bevy"]),
        ("valuespace-benchmark", "valuespace-tabletop", &["bevy"]),
        ("valuespace-python", "pyo3", &["bevy"]),
        ("valuespace", "valuespace-agent", &["bevy"]),
    ] {
        let dependencies = dependencies(package);
        assert!(dependencies.iter().any(|name| name == needs), "{package} should use {needs}");
        let forbidden =
            dependencies.iter().find(|name| never.iter().any(|prefix| name.starts_with(prefix)));
        assert_eq!(forbidden, None, "in {package}");
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = repository.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let sources = folders.chain([repository.into()]).map(|folder| folder.join("src"));
    let sources = Vec::from_iter(sources.filter(|source| source.join("lib.rs").exists()));
    assert!(sources.contains(&repository.join("env/src")));
    let circles = sources.iter().flat_map(|source| {
        let circles = imports::Crate::read(source).circles().into_iter();
        circles.map(move |circle| format!("{}: {circle}", source.display()))
    });
    let circles = Vec::from_iter(circles);
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_however_its_imports_are_written() {
    let circles = |last: &str| {
        let source = tempfile::tempdir().unwrap();
        std::fs::create_dir(source.path().join("b")).unwrap();
        for (name, text) in [
            ("lib.rs", "mod a;\nmod b;\nmod c;\npub use a::{First, Second};"),
            ("a.rs", "use crate::{\n    b::{inner::One, Two},\n    Limit,\n};"),
            ("b/mod.rs", "mod inner;\nuse self::inner::One;"),
            ("b/inner.rs", "use super::Two;\nfn f() { super::super::c::g() }"),
            ("c.rs", last),
        ] {
            std::fs::write(source.path().join(name), text).unwrap();
        }
        imports::Crate::read(source.path()).circles()
    };
    assert_eq!(circles("use crate::Second;"), ["a -> b -> c -> a"]);
    let harmless = "/// See [`crate::First`].\n#[cfg(test)]\nmod tests { use crate::First; }";
    assert!(circles(harmless).is_empty());
}

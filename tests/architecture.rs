//! Each crate stays ignorant of what docs/architecture.md says it must never see.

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

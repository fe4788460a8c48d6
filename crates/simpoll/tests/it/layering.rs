//! The crates depend on one another only as the architecture page says.

use std::process::Command;

use serde_json::Value;
use simpoll_testbed::output;

/// Each crate, and those of ours that it may use outside its tests.
const LAYERS: &[(&str, &[&str])] = &[
    ("core", &[]),
    ("notify", &[]),
    ("testbed", &[]),
    ("store", &["core"]),
    ("coord", &["core"]),
    ("carrier", &["core"]),
    ("sheet", &["core"]),
    ("sim", &["core"]),
    ("engine", &["core", "store", "coord", "carrier", "sheet", "notify"]),
    ("api", &["core", "engine"]),
    ("simpoll", &["core", "store", "coord", "carrier", "sheet", "notify", "sim", "engine", "api"]),
];

/// Libraries that come with a job, and the only crates that may do it.
const RESERVED: &[(&str, &[&str])] = &[
    ("rusqlite", &["store"]),
    ("tokio-postgres", &["store", "testbed"]),
    ("redis", &["coord"]),
    ("axum", &["api"]),
];

#[test]
fn each_crate_uses_only_the_layers_below_it() {
    for (name, dependencies) in crates() {
        let layer = LAYERS.iter().find(|(layer, _)| *layer == name);
        let (_, allowed) = layer.unwrap_or_else(|| panic!("{name} has no place in the layers"));
        for used in dependencies.iter().filter(|used| used.starts_with("simpoll")) {
            assert!(allowed.contains(&short(used)), "{name} must not use {used}");
        }
    }
}

#[test]
fn sql_redis_and_http_stay_in_their_crates_and_the_core_has_no_runtime() {
    for (name, dependencies) in crates() {
        let uses = |library: &str| dependencies.iter().any(|used| used == library);
        for (library, owners) in RESERVED {
            assert!(!uses(library) || owners.contains(&&*name), "{name} must not use {library}");
        }
        assert!(name != "core" || !uses("tokio"), "the core does no I/O");
    }
}

/// Each crate's short name, and what it depends on outside its tests.
fn crates() -> Vec<(String, Vec<String>)> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let metadata: Value =
        serde_json::from_str(&output(Command::new(env!("CARGO")).args(arguments))).unwrap();
    let name = |item: &Value| item["name"].as_str().unwrap().to_owned();
    let describe = |package: &Value| {
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        let shipped = dependencies.filter(|dependency| dependency["kind"] != "dev");
        (short(&name(package)).to_owned(), shipped.map(name).collect())
    };
    metadata["packages"].as_array().unwrap().iter().map(describe).collect()
}

fn short(name: &str) -> &str {
    name.strip_prefix("simpoll-").unwrap_or(name)
}

//! The OpenAPI document, and the examples in the API's manual.

use std::{collections::BTreeSet, fs, path::Path};

use tokio::process::Command;

use crate::support::*;

const MANUAL: &str = include_str!("../../../../docs/api.md");

/// The values of this key, at any depth.
fn values_of<'a>(key: &str, within: &'a Value) -> Vec<&'a Value> {
    let children: Vec<&Value> = match within {
        Value::Object(fields) => fields.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    };
    let deeper = children.into_iter().flat_map(|child| values_of(key, child));
    within.get(key).into_iter().chain(deeper).collect()
}

fn repeated<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    names.into_iter().filter(|name| !seen.insert(*name)).collect()
}

fn sources(folder: &Path) -> String {
    let read = |path: &Path| match path.extension() {
        _ if path.is_dir() && !path.ends_with("tests") => sources(path),
        Some(extension) if extension == "rs" => fs::read_to_string(path).unwrap(),
        _ => String::new(),
    };
    fs::read_dir(folder).unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

fn all_sources() -> String {
    sources(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap())
}

/// The word that follows `marker`.
fn word_after<'a>(marker: &str, text: &'a str) -> Option<&'a str> {
    text.split_once(marker)?
        .1
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .next()
}

/// Whether `answer` has all that `shown` has.
fn covers(answer: &Value, shown: &Value) -> bool {
    match shown {
        Value::Object(fields) => (fields.iter())
            .all(|(name, value)| answer.get(name).is_some_and(|own| covers(own, value))),
        Value::Array(items) => answer.as_array().is_some_and(|own| {
            own.len() == items.len() && own.iter().zip(items).all(|(own, item)| covers(own, item))
        }),
        _ => answer == shown,
    }
}

#[test]
fn operation_ids_are_unique_and_every_reference_resolves() {
    let document = json!(simpoll_api::document());
    let ids = values_of("operationId", &document);
    assert!(ids.contains(&&json!("get_stats")));
    assert_eq!(repeated(ids.iter().map(|id| id.as_str().unwrap())), [""; 0]);
    for reference in values_of("$ref", &document) {
        let pointer = reference.as_str().unwrap().trim_start_matches('#');
        assert!(document.pointer(pointer).is_some(), "{reference} names nothing");
    }
}

/// One would silently replace the other in the document, so only the source can show it.
#[test]
fn no_two_types_share_a_schema_name() {
    let source = all_sources();
    let names = source.split("#[derive(").skip(1).filter_map(|rest| {
        let (derived, rest) = rest.split_once(")]")?;
        let head = rest.split(['{', ';']).next().filter(|_| derived.contains("ToSchema"))?;
        let name = ["(as = ", " as = ", "struct ", "enum "];
        name.iter().find_map(|marker| word_after(marker, head)).filter(|name| !name.is_empty())
    });
    let names: Vec<&str> = names.collect();
    assert!(names.contains(&"Measures") && names.contains(&"StatsHistory"));
    assert_eq!(repeated(names), [""; 0], "rename one with #[schema(as = ...)]");
}

#[test]
fn no_part_of_an_object_denies_the_fields_of_its_other_parts() {
    let document = json!(simpoll_api::document());
    for part in values_of("allOf", &document).iter().flat_map(|all| all.as_array().unwrap()) {
        let referenced = part["$ref"].as_str().and_then(|name| document.pointer(&name[1..]));
        assert_ne!(referenced.unwrap_or(part)["additionalProperties"], false, "{part}");
    }
}

#[test]
fn the_manual_lists_every_code_of_a_conflict() {
    let source = all_sources();
    let codes: Vec<&str> = (source.split("Conflict {").skip(1))
        .filter_map(|rest| word_after("code: \"", rest.split(',').next()?))
        .collect();
    assert!(codes.contains(&"card_exists"));
    let missing: Vec<_> =
        codes.iter().filter(|code| !MANUAL.contains(&format!("`{code}`"))).collect();
    assert!(missing.is_empty(), "docs/api.md lacks {missing:?}");
}

on_both!(the_examples_in_the_manual_answer_as_shown);
async fn the_examples_in_the_manual_answer_as_shown(on: Deployment) {
    let app = App::start(on).await;
    let blocks = |fence| MANUAL.split(fence).skip(1).map(|rest| rest.split("```").next().unwrap());
    let (mut commands, answers) = (blocks("```sh\n"), blocks("```json\n"));
    let helper = commands.next().unwrap();
    let (commands, answers): (Vec<&str>, Vec<&str>) = (commands.collect(), answers.collect());
    assert!(commands.len() > 3 && commands.len() == answers.len());
    for (command, shown) in commands.into_iter().zip(answers) {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{helper}{command}")]).env("no_proxy", "*");
        shell.env("SIMPOLL_URL", &app.api.url).env("SIMPOLL_TOKEN", &app.api.token);
        let output = shell.output().await.unwrap();
        let answer: Value = serde_json::from_slice(&output.stdout).expect(command);
        assert!(covers(&answer, &serde_json::from_str(shown).unwrap()), "{command}{answer:#}");
    }
}

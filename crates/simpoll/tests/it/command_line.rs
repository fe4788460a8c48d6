//! The commands, as a user types them.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use simpoll_testbed::free_port;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::support::*;

async fn succeeds(command: &mut Command) -> String {
    let output = command.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Answers with the one line that it printed.
async fn fails(command: &mut Command) -> String {
    let output = command.output().await.unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{message}");
    message
}

async fn embedded() -> Installation {
    Installation::new(Deployment::Embedded).await
}

#[test]
fn init_writes_a_config_that_works_and_overwrites_none() {
    run(async {
        let installation = embedded().await;
        succeeds(&mut installation.command(&["init"])).await;
        assert!(fails(&mut installation.command(&["init"])).await.contains("exists"));
        let mut doctor = installation.command(&["doctor"]);
        doctor.env("SIMPOLL_ACCOUNTS__DEFAULT__BASE_URL", installation.carrier.url());
        assert!(succeeds(&mut doctor).await.contains("ok      account default"));

        installation.carrier.set_fault(Fault::WrongPassword);
        let output = doctor.output().await.unwrap();
        let report = String::from_utf8(output.stdout).unwrap();
        assert!(!output.status.success() && report.contains("[accounts.default]"), "{report}");
    });
}

#[test]
fn a_wrong_config_gives_one_message_with_the_fix_and_no_secret() {
    run(async {
        let installation = embedded().await;
        let taken = installation.carrier.address();
        let nobody = format!("127.0.0.1:{}", free_port());
        let cluster = |database| {
            format!(
                "listen = '{nobody}'\nredis_url = 'redis://{nobody}'\ndatabase_url = '{database}'"
            )
        };
        for (config, advice) in [
            ("listne = 'x'".into(), "unknown key `listne`; did you mean `listen`?"),
            ("admin_token = \"hunter2".into(), "line 1"),
            ("admin_token = ['hunter2']".into(), "`admin_token` must be"),
            ("redis_url = 'redis://:hunter2@localhost'".into(), "set both, or neither"),
            ("[accounts.default]\nconnector = 'hunter2'".into(), "must be one of gateway"),
            (format!("listen = '{taken}'"), "Set `listen` to a free"),
            (
                cluster(format!("postgres://me:hunter2@127.0.0.1:{}/x", free_port())),
                "Check `database_url`",
            ),
            (cluster("hunter2".into()), "Check `database_url`"),
        ] {
            fs::write(installation.folder.path().join("simpoll.toml"), &config).unwrap();
            let message = fails(&mut installation.command(&["serve"])).await;
            assert!(
                message.contains(advice) && !message.contains("hunter2"),
                "{config}: {message}"
            );
        }
    });
}

on_cluster!(an_unreachable_redis_gives_one_message_and_no_secret);
async fn an_unreachable_redis_gives_one_message_and_no_secret(on: Deployment) {
    let installation = Installation::new(on).await;
    installation.write_config();
    let mut serve = installation.command(&["serve"]);
    serve.env("SIMPOLL_REDIS_URL", format!("redis://:hunter2@127.0.0.1:{}", free_port()));
    let message = fails(&mut serve).await;
    assert!(message.contains("Check `redis_url`") && !message.contains("hunter2"), "{message}");
}

#[test]
fn a_second_embedded_server_is_refused() {
    run(async {
        let installation = embedded().await;
        let _first = Process::start(&installation, "all").await;
        assert!(fails(&mut installation.command(&["serve"])).await.contains("already using"));
    });
}

on_both!(the_first_start_puts_a_token_in_a_private_file_and_not_in_the_log);
async fn the_first_start_puts_a_token_in_a_private_file_and_not_in_the_log(on: Deployment) {
    let installation = Installation::new(on).await;
    let config = installation.write_config();
    let text = fs::read_to_string(&config).unwrap().replace("admin_token", "# admin_token");
    fs::write(config, text).unwrap();
    let server = Process::start(&installation, "all").await;

    let file = installation.folder.path().join("simpoll-data/admin-token");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let api = Api::new(server.api.url.clone(), fs::read_to_string(file).unwrap().trim());
    assert_eq!(api.get("/me").await["role"], "admin");
    assert!(!server.log().contains(&api.token));
}

on_both!(a_token_from_the_command_line_reads_the_status_until_it_is_revoked);
async fn a_token_from_the_command_line_reads_the_status_until_it_is_revoked(on: Deployment) {
    let installation = Installation::new(on).await;
    let server = Process::start(&installation, "all").await;
    let token =
        succeeds(&mut installation.command(&["token", "create", "desk", "--role", "operator"]))
            .await;
    let listed = succeeds(&mut installation.command(&["token", "list"])).await;
    assert!(
        listed.contains("desk") && listed.contains("operator") && !listed.contains(token.trim())
    );

    let mut status = installation.command(&["status"]);
    status.env("SIMPOLL_URL", &server.api.url).env("SIMPOLL_TOKEN", token.trim());
    assert!(succeeds(&mut status).await.contains("realname"));
    let report: Value = serde_json::from_str(&succeeds(status.arg("--json")).await).unwrap();
    assert_eq!(report["concurrency"][0]["max_concurrency"], 50);

    succeeds(&mut installation.command(&["token", "revoke", "desk"])).await;
    assert!(fails(&mut status).await.contains("unknown or revoked"));
    assert!(server.end("TERM").await.success());
    assert!(fails(&mut status).await.contains("Start it, or set SIMPOLL_URL"));
}

#[test]
fn the_demo_shows_cards_being_stopped_topped_up_and_resumed_and_touches_no_real_data() {
    run(async {
        let installation = embedded().await;
        installation.write_config();
        let mut command =
            installation.command(&["demo", "--cards", "80", "--listen", "127.0.0.1:0"]);
        command.env("TMPDIR", installation.folder.path()).stdout(Stdio::piped());
        let mut demo = command.spawn().unwrap();
        let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines();
        let mut value = async || lines.next_line().await.unwrap().unwrap()[9..].to_owned();
        let api = Api::new(value().await, &value().await);

        let some = |page: &Value| page["items"][0].is_object();
        api.wait_for("/cards?real_name_status=1", some).await;
        let stopped = api.wait_for("/cards?network_status=stopped", some).await;
        let path = format!("/cards/{}", stopped["items"][0]["iccid"].as_str().unwrap());
        api.wait_for(&path, |card| card["network_status"] == "active").await;
        assert_eq!(installation.carrier.record().calls(), 0);
        assert!(!installation.folder.path().join("simpoll-data").exists());
    });
}

#[test]
fn the_manual_lists_every_key_of_the_example_config() {
    let manual = include_str!("../../../../docs/configuration.md");
    let lines = include_str!("../../simpoll.example.toml").lines();
    let keys: Vec<&str> =
        lines.filter_map(|line| Some(line.trim_start_matches("# ").split_once(" = ")?.0)).collect();
    assert!(keys.contains(&"listen") && keys.contains(&"max_rate"));
    for key in keys {
        assert!(manual.contains(&format!("| `{key}` |")), "{key} is missing from the manual");
    }
}

#[test]
fn an_empty_variable_leaves_the_data_beside_the_config_file() {
    run(async {
        let installation = embedded().await;
        let folder = installation.folder.path().join("etc");
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("simpoll.toml"), "").unwrap();
        let mut list = installation.command(&["token", "list", "--config", "etc/simpoll.toml"]);
        succeeds(list.env("SIMPOLL_DATA_DIR", "")).await;
        assert!(folder.join("simpoll-data/simpoll.db").exists());
    });
}

//! `[accounts.NAME]` tables, good and bad.

use std::time::Duration;

use figment::{
    Figment,
    providers::{Format, Toml},
};
use simpoll_carrier::{Account, AccountSettings};
use simpoll_core::{Enforcement, Fact};

use crate::{canned::Canned, client::credentials};

const GATEWAY: &str = "connector = 'gateway'\nbase_url = 'http://127.0.0.1:9000'\n";

fn account(toml: &str) -> Result<Account, String> {
    let settings: AccountSettings =
        Figment::from(Toml::string(toml)).extract_lossy().map_err(|error| error.to_string())?;
    Account::new("main".parse().unwrap(), settings).map_err(|error| error.to_string())
}

#[test]
fn each_connector_brings_its_defaults() {
    let defaults = |connector: &str| {
        let keys = credentials(connector).into_iter().map(|(key, _)| format!("{key} = 'x'\n"));
        let keys: String = keys.collect();
        let toml = format!("connector = '{connector}'\nbase_url = 'https://127.0.0.1:9'\n{keys}");
        let account = account(&toml).unwrap();
        (
            account.connector.traits().batch_size(Fact::Usage).unwrap(),
            account.max_rate,
            account.max_concurrency,
            account.calendar.cycle_start_day,
            account.change_cooldown.as_secs(),
        )
    };
    assert_eq!(defaults("gateway"), (1, None, None, 1, 0));
    assert_eq!(defaults("china-mobile"), (1, Some(10.0), None, 1, 180));
    assert_eq!(defaults("china-unicom"), (50, Some(1.0), None, 27, 0));
    assert_eq!(defaults("china-telecom"), (1, Some(5.0), None, 1, 0));
    assert_eq!(defaults("aliyun"), (1, Some(20.0), None, 1, 0));
    assert_eq!(defaults("cisco"), (1, Some(1.0), Some(1), 1, 0));
}

#[test]
fn a_gateway_needs_only_its_address() {
    let account = account(GATEWAY).unwrap();
    assert_eq!((account.timeout.as_secs(), account.confirm_every.as_secs()), (30, 30));
    assert_eq!(account.enforcement, Enforcement::Enforce);
    assert_eq!(account.status_every, Some(Duration::from_hours(24)));
    assert_eq!(account.calendar.timezone.name(), "Asia/Shanghai");
    assert_eq!(account.calendar.rollover_grace, Duration::from_hours(24));
}

#[test]
fn numbers_may_come_as_numbers_or_as_text() {
    for numbers in ["max_rate = 2.5\nbatch_size = 20", "max_rate = '2.5'\nbatch_size = '20'"] {
        let rest = "status_every = '0s'\nenforcement = 'observe'";
        let account = account(&format!("{GATEWAY}{numbers}\n{rest}")).unwrap();
        assert_eq!(account.max_rate, Some(2.5));
        assert_eq!(account.connector.traits().batch_size(Fact::Status), Some(20));
        assert_eq!((account.status_every, account.enforcement), (None, Enforcement::Observe));
    }
}

#[tokio::test]
async fn a_secret_of_digits_reaches_the_carrier_unchanged() {
    let long = "000123456789012345678901234567890123456789";
    for (written, sent) in [("12345678901", "12345678901"), (&format!("'{long}'"), long)] {
        let mut gateway = Canned::start("gateway").await;
        let toml =
            format!("connector = 'gateway'\nbase_url = '{}'\ntoken = {written}", gateway.url);
        gateway.client.account = account(&toml).unwrap();
        gateway.reads(Fact::RealName, &[r#"{"status":1}"#], "verified").await;
        assert_eq!(gateway.last_header("authorization"), format!("Bearer {sent}"));
    }
}

#[test]
fn an_error_names_the_key_and_never_the_value() {
    let on_gateway = [
        (
            "tokne = 'hunter2'",
            "tokne` is not a setting of the gateway connector; did you mean `token`?",
        ),
        ("password = 'hunter2'", "password` is not a setting of the gateway connector; it takes"),
        ("token = ' '", "token` must be one line of text"),
        ("token = \"hunter2\\nmore\"", "token` must be one line of text"),
        ("timeout = 'hunter2'", "timeout` must be a time"),
        ("timeout = '0s'", "timeout` must be a time"),
        ("timeout = '9999 years'", "timeout` must be a time"),
        ("max_rate = 0", "max_rate` must be a number from 0.01"),
        ("max_rate = nan", "max_rate` must be a number"),
        ("max_concurrency = -1", "max_concurrency` must be a number from 1"),
        ("cycle_start_day = 32", "cycle_start_day` must be a number from 1 to 31"),
        ("timezone = 'hunter2'", "timezone` must be a time zone"),
        ("enforcement = 'hunter2'", "enforcement` must be \"enforce\" or \"observe\""),
    ];
    let whole = [
        ("", "connector` is missing"),
        ("connector = 'hunter2'", "connector` must be one of gateway, china-mobile"),
        ("connector = 'cisco'", "base_url` is missing"),
        ("connector = 'cisco'\nbase_url = 'https://me:hunter2@host'", "base_url` must be an http"),
        (
            "connector = 'cisco'\nbase_url = 'https://host/?key=hunter2'",
            "base_url` must be an http",
        ),
        ("connector = 'china-mobile'\napp_id = 'hunter2'", "password` is missing"),
        ("connector = 'china-mobile'\nappid = 'hunter2'", "app_id` is missing; is `appid` meant"),
        ("connector = 'aliyun'\nbatch_size = 2", "batch_size` must be 1 for this connector"),
        (
            "connector = 'china-unicom'\nbatch_size = 51",
            "batch_size` must be a number from 1 to 50",
        ),
    ];
    let on_gateway = on_gateway.map(|(line, expected)| (format!("{GATEWAY}{line}"), expected));
    let whole = whole.map(|(toml, expected)| (toml.to_owned(), expected));
    for (toml, expected) in on_gateway.into_iter().chain(whole) {
        let error = account(&toml).unwrap_err();
        assert!(error.starts_with(&format!("`accounts.main.{expected}")), "{error}");
        assert!(!error.contains("hunter2"), "{error}");
    }
    let error = account(&format!("{GATEWAY}token = ['hunter2']")).unwrap_err();
    assert!(error.contains("token") && !error.contains("hunter2"), "{error}");
}

#[test]
fn debug_output_shows_no_secret() {
    let settings = AccountSettings::from_iter([("token", "hunter2")]);
    assert!(!format!("{settings:?}").contains("hunter2"));
}

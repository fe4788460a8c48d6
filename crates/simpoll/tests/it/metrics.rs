//! `/metrics`, and the dashboard, alert rules and manual that name its metrics.

use std::{collections::BTreeSet, time::Duration};

use crate::support::*;

const DASHBOARD: &str = include_str!("../../../../deploy/monitoring/grafana-dashboard.json");
const RULES: &str = include_str!("../../../../deploy/monitoring/alerts.yml");
const MANUAL: &str = include_str!("../../../../docs/monitoring.md");
const REALNAME: &str = r#"task_type="realname",queue="realname",account="default""#;

async fn scrape(api: &Api) -> reqwest::Response {
    api.http.get(format!("{}/metrics", api.url)).bearer_auth(&api.token).send().await.unwrap()
}

/// Scrapes until these series have these values.
async fn wait_for_series(api: &Api, series: &[(&str, f64)]) -> String {
    let probe = || async {
        let page = scrape(api).await.text().await.unwrap();
        series.iter().all(|(name, wanted)| value(&page, name) == Some(*wanted)).then_some(page)
    };
    eventually(&format!("{series:?}"), probe).await
}

fn value(page: &str, series: &str) -> Option<f64> {
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("simpoll_")).collect()
}

on_both!(a_viewer_scrapes_counters_histograms_and_gauges_that_name_no_card);
async fn a_viewer_scrapes_counters_histograms_and_gauges_that_name_no_card(on: Deployment) {
    let app = App::start(on).await;
    let viewer = app.api.as_role("viewer").await;
    let failures = format!(r#"simpoll_checks_total{{{REALNAME},outcome="failure"}}"#);
    wait_for_series(&viewer, &[(&failures, 0.0)]).await;

    app.api.only_check(&[("real_name", 3600)]).await;
    app.carrier.set_latency(Duration::from_millis(30));
    app.carrier.card(iccid(0)).set_unknown(true);
    app.api.add_cards(0..4).await;
    let bucket =
        |bound| format!(r#"simpoll_check_duration_seconds_bucket{{{REALNAME},le="{bound}"}}"#);
    let series = [
        (&failures[..], 1.0),
        (&failures.replace("failure", "success"), 3.0),
        (&bucket("0.025"), 0.0),
        (&bucket("+Inf"), 4.0),
        (&format!("simpoll_freshness_ratio{{{REALNAME}}}"), 0.75),
        (r#"simpoll_slots_limit{task_type="package"}"#, 30.0),
        ("simpoll_failing_cards", 1.0),
    ];
    let page = wait_for_series(&viewer, &series).await;
    assert!(!page.contains(&iccid(0)), "{page}");

    app.carrier.set_fault(Fault::WrongPassword);
    app.api.add_cards(4..10).await;
    wait_for_series(&viewer, &[(r#"simpoll_account_down{account="default"}"#, 1.0)]).await;
}

on_both!(the_dashboard_the_rules_and_the_manual_name_real_metrics: embedded = Embedded);
async fn the_dashboard_the_rules_and_the_manual_name_real_metrics(on: Deployment) {
    let app = App::start(on).await;
    app.api.add_card(0).await;
    let page =
        wait_for_series(&app.api, &[(&format!("simpoll_freshness_ratio{{{REALNAME}}}"), 1.0)])
            .await;
    let samples: Vec<_> = page.lines().filter(|line| !line.starts_with('#')).collect();
    let samples = samples.join("\n");
    let real = metric_names(&samples);
    serde_json::from_str::<Value>(DASHBOARD).unwrap();
    for used in [metric_names(DASHBOARD), metric_names(RULES)] {
        assert!(used.len() > 5 && used.is_subset(&real), "{:?}", used.difference(&real));
    }
    assert_eq!(metric_names(MANUAL), real);
}

on_cluster!(a_worker_serves_its_own_metrics_even_while_its_servers_are_down);
async fn a_worker_serves_its_own_metrics_even_while_its_servers_are_down(on: Deployment) {
    let installation = Installation::new(on).await;
    let front = Process::start(&installation, "api").await;
    let worker = Process::start(&installation, "worker").await;
    front.api.only_check(&[("real_name", 3600)]).await;
    front.api.add_cards(0..2).await;
    let token = front.api.as_role("viewer").await.token;
    let successes = format!(r#"simpoll_checks_total{{{REALNAME},outcome="success"}}"#);
    wait_for_series(&Api { token, ..worker.api.clone() }, &[(&successes, 2.0)]).await;
    wait_for_series(&front.api, &[(&successes, 0.0), ("simpoll_workers", 1.0)]).await;
    assert_eq!(scrape(&Api { token: "wrong".into(), ..worker.api.clone() }).await.status(), 401);

    installation.cluster().redis_proxy.cut();
    installation.cluster().database_proxy.cut();
    let down = [("simpoll_database_up", 0.0), ("simpoll_coordinator_up", 0.0), (&successes, 2.0)];
    let page = wait_for_series(&worker.api, &down).await;
    assert_eq!(value(&page, "simpoll_workers"), None, "what is unknown is left out");
}

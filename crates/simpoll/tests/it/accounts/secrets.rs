//! Credentials, tokens and identity numbers reach no log, API answer, table or metric.

use std::time::Duration;

use simpoll_sim::IDENTITY_NUMBER;

use super::*;

on_both!(no_failure_leaks_a_secret_or_an_identity_number);
async fn no_failure_leaks_a_secret_or_an_identity_number(on: Deployment) {
    let carriers = join_all(CONNECTORS.map(Carrier::start)).await;
    let accounts = carriers.iter().map(|it| it.account("max_rate = 100\ntimeout = '2s'"));
    let config: String = accounts.collect();
    let app = App::start_in(Installation::new(on).await.with_config(&config)).await;
    app.api.only_check(&[("real_name", 1), ("card_data", 1)]).await;
    for (number, carrier) in carriers.iter().enumerate() {
        carrier.card(iccid(number)).verify();
        import(&app.api, carrier.name, number..number + 1).await;
    }

    let mut seen = String::new();
    for fault in faults() {
        let provoke = async |carrier: &Carrier| {
            let fault = match fault.clone() {
                Fault::Http { status, body } if carrier.name == "gateway" => {
                    // It has no key, so that text would be no secret of its own.
                    Fault::http(status, body.replace(KEY, SECRET))
                }
                fault => fault,
            };
            let since = app.now();
            carrier.set_fault(fault);
            let reported =
                |it: &Value| it["last_error"].is_string() && time(&it["last_error_at"]) > since;
            let account = app.api.wait_for(&format!("/accounts/{}", carrier.name), reported).await;
            carrier.clear_fault();
            account.to_string()
        };
        seen.extend(join_all(carriers.iter().map(provoke)).await);
        seen += &everything_stored(&app).await;
        // A success ends each account's backoff, so that the next fault comes soon.
        let since = app.now();
        for number in 0..carriers.len() {
            let checked = |card: &Value| {
                card["last_card_data_check_at"].is_string()
                    && time(&card["last_card_data_check_at"]) > since
            };
            app.api.wait_for_card(number, checked).await;
        }
    }
    seen += &app.logs.text();

    assert!(seen.contains("[hidden]") && seen.contains("refused the credentials"));
    let basic = "cGxhbnRlZC1rZXk6cGxhbnRlZCNzZWNyZXQ";
    for secret in ["planted", basic, "sim-token", IDENTITY_NUMBER] {
        let leak = seen.lines().find(|line| line.contains(secret));
        assert_eq!(leak, None, "{secret} has leaked");
    }
}

fn faults() -> Vec<Fault> {
    let echo =
        format!("{KEY}:{SECRET} of holder {IDENTITY_NUMBER} at /x?password=planted%23secret");
    let refusal = json!({
        "code": "-9", "message": echo, "status": "0000", "Code": "Odd", "Message": echo,
        "errorCode": "1", "errorMessage": echo, "data": { "resultCode": "1", "resultDesc": echo },
    });
    vec![
        Fault::http(400, refusal.to_string()),
        Fault::http(200, format!("<a><certNumber>{IDENTITY_NUMBER}</certNumber>{echo}</b>")),
        Fault::http(401, &echo),
        Fault::http(429, &echo),
        Fault::http(502, &echo),
        Fault::WrongPassword,
        Fault::InternalError,
        Fault::Throttled { retry_after: Duration::ZERO },
        Fault::MissingField,
        Fault::Disconnect,
        Fault::Hang,
    ]
}

/// Every row of every table, and the answer of every listing in the API.
async fn everything_stored(app: &App) -> String {
    let mut all = Vec::new();
    if app.cluster.is_some() {
        for table in app.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").await {
            all.extend(app.sql(&format!("SELECT whole::text FROM {table} whole")).await);
        }
    } else {
        let dumps = "SELECT 'SELECT ' || group_concat('quote(\"' || field.name || '\")', ' || ')
                || ' FROM ' || own.name
            FROM sqlite_schema own, pragma_table_info(own.name) field
            WHERE own.type = 'table' GROUP BY own.name";
        for dump in app.sql(dumps).await {
            all.extend(app.sql(&dump).await);
        }
    }
    let get = async |path: &str| {
        let request =
            app.api.http.get(format!("{}{path}", app.api.url)).bearer_auth(&app.api.token);
        request.send().await.unwrap().text().await.unwrap()
    };
    let openapi: Value = serde_json::from_str(&get("/openapi.json").await).unwrap();
    for (path, methods) in openapi["paths"].as_object().unwrap() {
        if methods["get"].is_object() && !path.contains('{') && !path.contains("stream") {
            all.push(get(path).await);
        }
    }
    all.push(get("/metrics").await);
    assert!(
        all.iter().any(|row| row.contains(&iccid(0)) && !row.starts_with('{')),
        "no card's row"
    );
    all.join("\n")
}

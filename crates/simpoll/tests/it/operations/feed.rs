//! Reading events from a cursor.

use tokio_postgres::NoTls;

use super::*;

/// Follows the feed to its end, and moves the cursor there.
async fn follow(api: &Api, cursor: &mut String, query: &str) -> Vec<Value> {
    let mut events = Vec::new();
    loop {
        let page = api.get(&format!("/events?cursor={cursor}&{query}")).await;
        events.extend(page["items"].as_array().unwrap().clone());
        *cursor = page["next_cursor"].as_str().unwrap().into();
        if page["has_more"] == false {
            return events;
        }
    }
}

fn notes(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["detail"]["after"]["note"].as_str().unwrap_or("-")).collect()
}

on_both!(the_feed_can_be_paged_filtered_and_joined_at_its_end);
async fn the_feed_can_be_paged_filtered_and_joined_at_its_end(on: Deployment) {
    let app = quiet_app(on).await;
    let api = &app.api;
    api.add_card(0).await;
    for note in ["a", "b", "c"] {
        api.note(0, note).await;
    }
    let (mut from_start, mut from_now) = (String::new(), "now".to_owned());
    assert_eq!(notes(&follow(api, &mut from_start, "limit=2").await), ["a", "b", "c"]);
    assert_eq!(follow(api, &mut from_now, "").await.len(), 0);

    app.fill(EVENTS, 60_000, &format!("{LONG_AGO}, 'command_sent', 1, '{{}}'")).await;
    api.note(0, "d").await;
    assert_eq!(notes(&follow(api, &mut from_now, "kinds=stopped,card_edited").await), ["d"]);
    for query in ["cursor=99999999", "cursor=-1", "cursor=x", "kinds=nothing", "limit=0"] {
        assert_eq!(
            api.call("GET", &format!("/events?{query}"), Value::Null).await.0,
            422,
            "{query}"
        );
    }
}

on_cluster!(an_event_that_commits_late_is_neither_skipped_nor_overtaken);
async fn an_event_that_commits_late_is_neither_skipped_nor_overtaken(on: Deployment) {
    let (app, inbox) = (quiet_app(on).await, Inbox::start().await);
    app.api.subscribe(&inbox, &[]).await;
    app.api.add_card(0).await;
    let (slow, link) = tokio_postgres::connect(&app.cluster().database.url(), NoTls).await.unwrap();
    tokio::spawn(link);
    let mut cursor = String::new();
    for (ending, expected) in [("COMMIT", &["-", "COMMIT"][..]), ("ROLLBACK", &["ROLLBACK"])] {
        let insert = format!("BEGIN; INSERT INTO {EVENTS} VALUES (now(), 'stopped', 1, '{{}}')");
        slow.batch_execute(&insert).await.unwrap();
        app.api.note(0, ending).await;
        assert_eq!(follow(&app.api, &mut cursor, "").await.len(), 0);
        slow.batch_execute(ending).await.unwrap();
        assert_eq!(notes(&follow(&app.api, &mut cursor, "").await), expected);
    }
    inbox.wait_for(3).await;
    let pushed: Vec<String> = inbox.requests().iter().map(|request| request.id().into()).collect();
    assert_eq!(pushed, ["evt_1", "evt_2", "evt_4"]);
}

on_cluster!(an_export_waits_for_an_event_that_commits_late);
async fn an_export_waits_for_an_event_that_commits_late(on: Deployment) {
    let app = quiet_app(on).await;
    app.api.add_card(0).await;
    let (slow, link) = tokio_postgres::connect(&app.cluster().database.url(), NoTls).await.unwrap();
    tokio::spawn(link);
    let insert = format!("BEGIN; INSERT INTO {EVENTS} VALUES (now(), 'stopped', 1, '{{}}')");
    slow.batch_execute(&insert).await.unwrap();
    app.api.note(0, "later").await;
    let outlast_two_readers = async {
        for _ in 0..2 {
            assert_eq!(app.api.items("/events").await.len(), 0);
        }
        slow.batch_execute("COMMIT").await.unwrap();
    };
    let (lines, ()) = tokio::join!(app.api.csv_lines("/events/export"), outlast_two_readers);
    let kinds: Vec<_> = lines.iter().filter_map(|line| line.split(',').nth(2)).collect();
    assert_eq!(kinds, ["kind", "stopped", "card_edited"]);
}

on_both!(a_reader_among_many_writers_gets_every_event_once);
async fn a_reader_among_many_writers_gets_every_event_once(on: Deployment) {
    let app = quiet_app(on).await;
    let (api, writers, edits) = (&app.api, 8, 15);
    api.add_cards(0..writers).await;
    let write = |card| async move {
        for edit in 0..edits {
            api.note(card, &edit.to_string()).await;
        }
    };
    let (mut cursor, mut events) = (String::new(), Vec::new());
    let writing = futures_util::future::join_all((0..writers).map(write));
    let reading = async {
        loop {
            events.extend(follow(api, &mut cursor, "").await);
            if events.len() >= writers * edits {
                break;
            }
        }
    };
    let read = tokio::join!(writing, tokio::time::timeout(2 * MINUTE, reading)).1;
    read.expect("no event is skipped");
    assert_eq!(events, follow(api, &mut String::new(), "").await);
}

//! Backing up an embedded installation, and moving it to PostgreSQL.

use std::fs;

use crate::{imports::numbered, support::*};

const LISTS: [&str; 5] = ["/cards", "/configs", "/tokens", "/imports", "/audit"];

/// An installation that polls nothing, so that its lists stand still.
async fn used_installation(on: Deployment) -> App {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    app.api.post("/configs", json!({ "name": "idle", "enabled": false })).await;
    let many: String = (10..2100).map(|number| iccid(number) + "\n").collect();
    app.api
        .import_bytes("/cards/import", numbered("iccid,note,tags\n#1,车队,a\nbad\n") + &many)
        .await;
    app.api.add_card(2).await;
    app.api.delete(&format!("/cards/{}", iccid(2))).await;
    app.api.set_limit("realname", 7).await;
    app
}

async fn lists(api: &Api) -> Vec<Value> {
    let mut lists = vec![api.get("/concurrency/realname").await["max_concurrency"].clone()];
    for path in LISTS {
        lists.push(api.items(path).await.into());
    }
    lists
}

async fn refusal(installation: &Installation, arguments: &[&str]) -> String {
    let output = installation.command(arguments).output().await.unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

on_both!(a_backup_of_a_running_server_restores_everything: embedded = Embedded);
async fn a_backup_of_a_running_server_restores_everything(on: Deployment) {
    let app = used_installation(on).await;
    let viewer = app.api.as_role("viewer").await;
    let before = lists(&app.api).await;
    let output = app.command(&["backup", "copy.db"]).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    app.api.add_card(3).await;
    assert!(refusal(&app, &["backup", "copy.db"]).await.contains("exists already"));

    let installation = app.stop().await;
    let data_dir = installation.folder.path().join("simpoll-data");
    fs::remove_dir_all(&data_dir).unwrap();
    assert!(refusal(&installation, &["backup", "other.db"]).await.contains("no database"));
    fs::create_dir(&data_dir).unwrap();
    fs::copy(installation.folder.path().join("copy.db"), data_dir.join("simpoll.db")).unwrap();

    let app = App::start_in(installation).await;
    assert_eq!(lists(&app.api).await, before);
    Api::new(app.api.url.clone(), &viewer.token).card(1).await;
}

on_cluster!(copy_db_moves_everything_into_a_cluster_that_carries_on);
async fn copy_db_moves_everything_into_a_cluster_that_carries_on(on: Deployment) {
    let (app, target) =
        (used_installation(Deployment::Embedded).await, Installation::new(on).await);
    app.api.as_role("viewer").await;
    let before = lists(&app.api).await;
    let last_id = app.sql("SELECT seq FROM sqlite_sequence WHERE name = 'iot_cards'").await;
    let url = target.cluster().database.url();
    let copy = ["copy-db", "--to", &url];
    assert!(refusal(&app, &copy).await.contains("stop the server"));

    let source = app.stop().await;
    let output = source.command(&copy).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    for table in target.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").await {
        let count = format!("SELECT count(*) FROM {table}");
        assert_eq!(target.sql(&count).await, source.sql(&count).await, "{table}");
    }
    assert!(refusal(&source, &copy).await.contains("already been used"));

    let app = App::start_in(target).await;
    assert_eq!(lists(&app.api).await, before);
    assert_eq!(app.api.add_card(4).await["id"], last_id[0].parse::<i64>().unwrap() + 1);
    app.api.only_check(&[("real_name", 3600)]).await;
    app.api.wait_for_card(1, |card| !card["last_realname_check_at"].is_null()).await;
    assert!(refusal(&app, &["backup", "copy.db"]).await.contains("pg_dump"));
}

on_cluster!(a_copy_that_reads_back_differently_is_not_kept);
async fn a_copy_that_reads_back_differently_is_not_kept(on: Deployment) {
    let source = used_installation(Deployment::Embedded).await.stop().await;
    let target = App::start(on).await.stop().await;
    target
        .sql(
            "CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN NEW.note := NULL; RETURN NEW; END';
            CREATE TRIGGER spoil BEFORE INSERT ON iot_cards FOR EACH ROW EXECUTE FUNCTION spoil()",
        )
        .await;
    let message = refusal(&source, &["copy-db", "--to", &target.cluster().database.url()]).await;
    assert!(message.contains("the copy of iot_cards differs"), "{message}");
    assert_eq!(target.sql("SELECT count(*) FROM audit_log").await, ["0"]);
}

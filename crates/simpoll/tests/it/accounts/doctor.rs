//! `simpoll doctor`, as a user's first contact with a carrier.

use simpoll_sim::IDENTITY_NUMBER;

use super::*;

/// Answers with whether it succeeded, and all that it printed.
async fn doctor(installation: &Installation, arguments: &[&str]) -> (bool, String) {
    installation.write_config();
    let output = installation.command(&["doctor"]).args(arguments).output().await.unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn one_cards_exchanges_are_shown_beside_their_meaning_and_nothing_is_changed() {
    for name in CONNECTORS {
        let carrier = Carrier::start(name).await;
        carrier.card(iccid(1)).verify().set_usage(13_107_200);
        let installation = carrier.installation(Deployment::Embedded, "max_rate = 100").await;
        let (healthy, shown) =
            doctor(&installation, &["--iccid", &iccid(1), "--account", name]).await;
        assert!(healthy, "{shown}");
        let real_name = if name == "cisco" { "does not offer it" } else { "understood  verified" };
        let sent = format!(" {}/", carrier.url());
        for words in [&sent, "received    200 ", real_name, "13107200 bytes (12.50 MB)", "active ("]
        {
            assert!(shown.contains(words), "{words} is missing from {shown}");
        }
        assert!(!shown.contains("planted") && !shown.contains(IDENTITY_NUMBER), "{shown}");
        assert!(carrier.record().changes().is_empty());
    }
}

on_both!(a_known_card_is_asked_about_at_its_own_account_while_the_server_runs);
async fn a_known_card_is_asked_about_at_its_own_account_while_the_server_runs(on: Deployment) {
    let carrier = Carrier::start("gateway").await;
    carrier.card(iccid(1)).set_unknown(true);
    let app = App::start_in(carrier.installation(on, "").await).await;
    import(&app.api, "gateway", 1..2).await;
    let (healthy, shown) = doctor(&app, &["--iccid", &iccid(1)]).await;
    assert!(!healthy && shown.contains("at account gateway"), "{shown}");
    assert!(
        shown.contains("received    404 ") && shown.contains("FAILED      card_not_found"),
        "{shown}"
    );

    let (healthy, shown) = doctor(&app, &["--iccid", &iccid(1), "--account", "typo"]).await;
    assert!(!healthy && shown.contains("the config has [default, gateway]"), "{shown}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_account_with_a_wrong_password_is_named() {
    let mobile = Carrier::start("china-mobile").await;
    let installation = mobile.installation(Deployment::Embedded, "").await;
    assert!(doctor(&installation, &[]).await.0);
    mobile.configure(|settings| settings.secret = "another".into());
    let (healthy, shown) = doctor(&installation, &[]).await;
    assert!(!healthy && shown.contains("ok      account default"), "{shown}");
    assert!(
        shown.contains("FAILED  account china-mobile: the carrier refused the cred"),
        "{shown}"
    );
}

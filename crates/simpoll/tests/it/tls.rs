//! PostgreSQL and Redis behind TLS and passwords.

use simpoll_testbed::{Certificate, Postgres, Redis, free_port};

use crate::support::*;

const PASSWORD: &str = "open/s@same";
/// As it is written in a URL.
const RIGHT: &str = "open%2Fs%40same";

#[tokio::test]
async fn both_servers_are_used_over_verified_tls_and_no_password_is_ever_shown() {
    let (certificate, stranger) = (Certificate::issue(), Certificate::issue());
    let database = Postgres::start_secured(&certificate, PASSWORD).await;
    let redis_port = free_port();
    let redis_settings = format!(
        "--requirepass {PASSWORD} --tls-port {redis_port} --tls-auth-clients no \
         --tls-cert-file {} --tls-key-file {}",
        certificate.file().display(),
        certificate.key_file().display()
    );
    let _redis = Redis::start_with(&redis_settings.split(' ').collect::<Vec<_>>()).await;

    let installation = Installation::new(Deployment::Embedded).await;
    installation.write_config();
    let database_url = |password, host, mode| {
        let url = format!("postgres://postgres:{password}@{host}:{}/postgres", database.port());
        ("SIMPOLL_DATABASE_URL", format!("{url}?sslmode={mode}"))
    };
    let redis_url =
        |password, host| ("SIMPOLL_REDIS_URL", format!("rediss://:{password}@{host}:{redis_port}"));
    let trust = |it: &Certificate| ("SSL_CERT_FILE", it.authority_file().display().to_string());
    let serve_with = |change| {
        let mut command = installation.command(&["serve"]);
        let usual = [database_url(RIGHT, "127.0.0.1", "require"), redis_url(RIGHT, "127.0.0.1")];
        command.envs(usual).envs([trust(&certificate), change]);
        command
    };

    for (number, mode) in ["require", "verify-full"].into_iter().enumerate() {
        let command = serve_with(database_url(RIGHT, "127.0.0.1", mode));
        let server = Process::spawn(&installation, command).await;
        installation.carrier.card(iccid(number)).verify();
        server.api.add_card(number).await;
        server.api.wait_for_card(number, |card| card["real_name_status"] == 1).await;
        assert!(!server.log().contains("same"));
        assert!(server.end("TERM").await.success());
    }

    // The certificate names the address, and not the host.
    for (mistake, key, cause) in [
        (database_url("not-the-same", "127.0.0.1", "require"), "database_url", "password"),
        (database_url(RIGHT, "localhost", "require"), "database_url", "certificate"),
        (database_url(RIGHT, "127.0.0.1", "disable"), "database_url", "no encryption"),
        (trust(&stranger), "database_url", "certificate"),
        (redis_url("not-the-same", "127.0.0.1"), "redis_url", "WRONGPASS"),
        (redis_url(RIGHT, "localhost"), "redis_url", "certificate"),
    ] {
        let refusal = serve_with(mistake).output().await.unwrap();
        let message = String::from_utf8(refusal.stderr).unwrap();
        assert!(!refusal.status.success() && !message.contains("same"), "{message}");
        assert!(message.contains(key) && message.contains(cause), "{cause}: {message}");
    }
}

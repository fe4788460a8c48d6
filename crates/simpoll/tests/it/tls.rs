//! PostgreSQL, Redis and carriers behind TLS.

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

#[tokio::test]
async fn a_carrier_is_called_over_verified_tls() {
    let (certificate, port) = (Certificate::issue(), free_port());
    let installation = Installation::new(Deployment::Embedded).await;
    installation.write_config();
    let answers = installation.folder.path().join(format!("v1/cards/{}", iccid(0)));
    std::fs::create_dir_all(&answers).unwrap();
    std::fs::write(answers.join("realname"), r#"{"status": 1}"#).unwrap();
    let mut file_server = tokio::process::Command::new("openssl");
    file_server.args(["s_server", "-quiet", "-WWW", "-accept", &format!("127.0.0.1:{port}")]);
    file_server.arg("-cert").arg(certificate.file()).arg("-key").arg(certificate.key_file());
    let _running =
        file_server.current_dir(&installation.folder).kill_on_drop(true).spawn().unwrap();
    let listening = || async { tokio::net::TcpStream::connect(("127.0.0.1", port)).await.ok() };
    drop(eventually("the carrier to listen", listening).await);

    for (host, expected) in [("127.0.0.1", "verified (1)"), ("localhost", "certificate")] {
        let mut doctor = installation.command(&["doctor", "--iccid", &iccid(0)]);
        doctor.env("SIMPOLL_ACCOUNTS__DEFAULT__BASE_URL", format!("https://{host}:{port}"));
        let output =
            doctor.env("SSL_CERT_FILE", certificate.authority_file()).output().await.unwrap();
        let report = String::from_utf8(output.stdout).unwrap();
        assert!(report.contains(expected), "{report}");
    }
}

use anyhow::{Result, anyhow, bail};
use async_trait::async_trait;
use simpoll_carrier::{Account, Call, Failure, Pacer};

use super::ConfigFile;

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    file: ConfigFile,
}

impl Doctor {
    pub async fn run(self) -> Result<()> {
        let config = self.file.load()?;
        let mut healthy = report("config", Ok(()));
        healthy &= report("database", config.open_store().await.map(drop));
        if config.is_cluster() {
            healthy &= report("Redis", config.open_coordinator("doctor").await.map(drop));
        }
        if config.accounts.is_empty() {
            healthy &= report("accounts", Err(anyhow!("there are none. Add [accounts.default]")));
        }
        for account in config.accounts()? {
            let advise = |failure| {
                anyhow!(
                    "{failure}. Check `base_url` and the credentials in [accounts.{}]",
                    account.name
                )
            };
            healthy &=
                report(&format!("account {}", account.name), reach(&account).await.map_err(advise));
        }
        if !healthy {
            bail!("some checks failed");
        }
        Ok(())
    }
}

fn report(subject: &str, outcome: Result<()>) -> bool {
    match &outcome {
        Ok(()) => println!("ok      {subject}"),
        Err(error) => println!("FAILED  {subject}: {error:#}"),
    }
    outcome.is_ok()
}

async fn reach(account: &Account) -> Result<(), Failure> {
    let call = Call { now: chrono::Utc::now(), token: None, pacer: &Unpaced };
    let token = match account.connector.traits().signs_in {
        true => Some(account.connector.sign_in(&call).await?.secret),
        false => None,
    };
    account.connector.check(&Call { token: token.as_ref(), ..call }).await
}

/// A check-up makes too few calls to need pacing.
struct Unpaced;

#[async_trait]
impl Pacer for Unpaced {
    async fn admit(&self) -> Result<(), Failure> {
        Ok(())
    }
}

mod capacity;
mod contact;

use anyhow::{Result, anyhow, bail};
use simpoll_carrier::CardRef;
use simpoll_core::{AccountName, Iccid};

use super::ConfigFile;
use crate::Config;
use contact::Contact;

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    file: ConfigFile,
    /// Make the read-only calls for this card instead, and show each exchange with secrets hidden
    #[arg(long)]
    iccid: Option<Iccid>,
    /// The account to ask [default: the card's own]
    #[arg(long, requires = "iccid")]
    account: Option<AccountName>,
}

impl Doctor {
    pub async fn run(self) -> Result<()> {
        let config = self.file.load()?;
        let healthy = match &self.iccid {
            Some(iccid) => show_card(&config, iccid, self.account).await?,
            None => check_everything(&config).await?,
        };
        if !healthy {
            bail!("some checks failed");
        }
        Ok(())
    }
}

async fn check_everything(config: &Config) -> Result<bool> {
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
        let outcome = Contact::new(&account).check().await.map_err(advise);
        healthy &= report(&format!("account {}", account.name), outcome);
    }
    if healthy {
        capacity::show(config).await?;
    }
    Ok(healthy)
}

fn report(subject: &str, outcome: Result<()>) -> bool {
    match &outcome {
        Ok(()) => println!("ok      {subject}"),
        Err(error) => println!("FAILED  {subject}: {error:#}"),
    }
    outcome.is_ok()
}

async fn show_card(config: &Config, iccid: &Iccid, account: Option<AccountName>) -> Result<bool> {
    // A card that is already imported is asked about just as the server would.
    let stored = config.open_store().await?.read().await?.card(iccid).await?;
    let accounts = config.accounts()?;
    let name = account.or(stored.as_ref().map(|card| card.profile.account.clone()));
    let account = match (name, &accounts[..]) {
        (None, [only]) => Some(only),
        (name, _) => {
            let name = name.unwrap_or_default();
            accounts.iter().find(|account| account.name == name)
        }
    };
    let Some(account) = account else {
        let names: Vec<_> = accounts.iter().map(|account| account.name.as_str()).collect();
        bail!("name the card's account with --account; the config has [{}]", names.join(", "));
    };
    let stored = stored.filter(|card| card.profile.account == account.name);
    let card = CardRef {
        iccid,
        msisdn: stored.as_ref().and_then(|card| card.msisdn.as_deref()),
        carrier_status: stored.as_ref().and_then(|card| card.carrier_status.as_deref()),
    };
    println!("card {iccid} at account {} ({})", account.name, account.connector_name);
    Ok(Contact::new(account).show_card(card).await)
}

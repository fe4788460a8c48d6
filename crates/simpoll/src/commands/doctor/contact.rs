//! Read-only calls to a carrier, made without a server.

use std::time::Duration;

use async_trait::async_trait;
use chrono::Utc;
use secrecy::SecretString;
use simpoll_carrier::{Account, Answers, Call, CardFailure, CardRef, Failure, Pacer, record};
use simpoll_core::{Fact, Facts, Reading, RealName};
use tokio::{
    sync::Mutex,
    time::{Instant, sleep_until},
};

pub(super) struct Contact<'a> {
    account: &'a Account,
    token: Option<SecretString>,
    next_turn: Mutex<Instant>,
}

impl<'a> Contact<'a> {
    pub fn new(account: &'a Account) -> Self {
        Self { account, token: None, next_turn: Mutex::new(Instant::now()) }
    }

    /// Finds out whether the address and the credentials work.
    pub async fn check(mut self) -> Result<(), Failure> {
        self.sign_in().await?;
        self.account.connector.check(&self.call()).await
    }

    /// Prints each exchange about the card beside what was understood. False if any failed.
    pub async fn show_card(mut self, card: CardRef<'_>) -> bool {
        let connector = &self.account.connector;
        if connector.traits().signs_in {
            let signed_in = async { self.sign_in().await.map(|()| vec!["a token".to_owned()]) };
            if !show("sign-in", signed_in).await {
                return false;
            }
        }
        let mut healthy = true;
        for fact in [Fact::RealName, Fact::Usage, Fact::Status] {
            let title = fact.to_string().replace('_', "-");
            if connector.traits().batch_size(fact).is_none() {
                println!("\n{title}\n  this carrier does not offer it");
                continue;
            }
            let read = async { describe(connector.read(&self.call(), fact, &[card]).await?) };
            healthy &= show(&title, read).await;
        }
        if connector.statements().is_some() {
            let cycle = self.account.calendar.cycle_at(Utc::now());
            let read =
                async { describe(connector.read_statement(&self.call(), cycle, &[card]).await?) };
            healthy &= show("this cycle's statement", read).await;
        }
        healthy
    }

    async fn sign_in(&mut self) -> Result<(), Failure> {
        if self.account.connector.traits().signs_in {
            self.token = Some(self.account.connector.sign_in(&self.call()).await?.secret);
        }
        Ok(())
    }

    fn call(&self) -> Call<'_> {
        Call { now: Utc::now(), token: self.token.as_ref(), pacer: self }
    }
}

/// Some carriers allow a single call a second, so even these few keep to the account's rate.
#[async_trait]
impl Pacer for Contact<'_> {
    async fn admit(&self) -> Result<(), Failure> {
        let mut next_turn = self.next_turn.lock().await;
        sleep_until(*next_turn).await;
        let spacing = self.account.max_rate.map_or(0.0, |rate| 1.1 / rate);
        *next_turn = Instant::now() + Duration::from_secs_f64(spacing);
        Ok(())
    }
}

async fn show(title: &str, calls: impl Future<Output = Result<Vec<String>, Failure>>) -> bool {
    println!("\n{title}");
    let (outcome, exchanges) = record(calls).await;
    for exchange in exchanges {
        let sent = format!("{} {} {}", exchange.method, exchange.url, exchange.request_body);
        println!("  sent        {}", sent.trim_end());
        if let Some(status) = exchange.status {
            println!("  received    {status} {}", exchange.answer_body);
        }
    }
    match &outcome {
        Ok(lines) => lines.iter().for_each(|line| println!("  understood  {line}")),
        Err(failure) => println!("  FAILED      {failure}"),
    }
    outcome.is_ok()
}

fn describe(mut answers: Answers) -> Result<Vec<String>, Failure> {
    let Facts { real_name, usage, status, msisdn } =
        answers.pop().unwrap_or(Err(CardFailure::NotFound))?;
    let real_name = real_name.map(|real_name| match real_name {
        RealName::Verified => "verified (1)".to_owned(),
        RealName::Unverified => "not verified (0)".to_owned(),
    });
    let status = status.map(|status| {
        let block = status.data_block.map(|block| format!(", with data blocked: {block}"));
        format!("{} (carrier status {}){}", status.network, status.code, block.unwrap_or_default())
    });
    let msisdn = msisdn.map(|msisdn| format!("phone number {msisdn}"));
    Ok([real_name, usage.map(describe_usage), status, msisdn].into_iter().flatten().collect())
}

fn describe_usage(Reading { used_bytes, cycle_start, as_of }: Reading) -> String {
    let mut text = format!("{used_bytes} bytes ({:.2} MB)", used_bytes as f64 / 1_048_576.0);
    text.extend(cycle_start.map(|day| format!(" since {day}")));
    text.extend(as_of.map(|time| format!(", counted up to {time}")));
    text
}

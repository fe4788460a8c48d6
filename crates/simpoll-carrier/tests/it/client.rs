//! Plays the engine's part: holds an account and its token, and counts turns at the pacer.

use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use secrecy::SecretString;
use simpoll_carrier::{Account, Answers, Call, CardRef, Connector, Failure, Pacer};
use simpoll_core::{AccountName, Change, Fact, Facts, Iccid, Time};

pub const ICCID: &str = "89860123456789012345";
pub const KEY: &str = "planted-key";
pub const SECRET: &str = "planted/s3cret#+\"&";
pub const CUSTOMER: &str = "planted-customer";

pub struct Client {
    pub account: Account,
    pub now: Time,
    pub token: Option<SecretString>,
    pub msisdn: Option<&'static str>,
    pub carrier_status: Option<&'static str>,
    turns: AtomicUsize,
}

pub fn credentials(connector: &str) -> Vec<(&'static str, &'static str)> {
    match connector {
        "gateway" => vec![("token", SECRET)],
        "china-mobile" => vec![("app_id", KEY), ("password", SECRET)],
        "china-unicom" => vec![("app_id", KEY), ("app_secret", SECRET), ("open_id", CUSTOMER)],
        "china-telecom" => vec![("app_key", KEY), ("secret_key", SECRET)],
        "aliyun" => vec![("access_key_id", KEY), ("access_key_secret", SECRET)],
        "cisco" => vec![("username", KEY), ("api_key", SECRET)],
        other => panic!("no credentials for {other}"),
    }
}

impl Client {
    pub fn new(connector: &str, url: &str, now: Time, extra: &[(&str, &str)]) -> Self {
        let mut settings = vec![("connector", connector), ("base_url", url), ("timeout", "90s")];
        settings.extend(credentials(connector));
        settings.extend(extra);
        let account = Account::new(AccountName::default(), settings.into_iter().collect()).unwrap();
        Self { account, now, token: None, msisdn: None, carrier_status: None, turns: 0.into() }
    }

    pub fn connector(&self) -> &dyn Connector {
        &*self.account.connector
    }

    pub fn call(&self) -> Call<'_> {
        Call { now: self.now, token: self.token.as_ref(), pacer: self }
    }

    pub fn turns(&self) -> usize {
        self.turns.load(Ordering::Relaxed)
    }

    pub async fn read(&self, fact: Fact) -> Result<Facts, Failure> {
        let mut answers = self.read_many(fact, &[Iccid::from_stored(ICCID)]).await?;
        assert_eq!(answers.len(), 1);
        Ok(answers.remove(0)?)
    }

    pub async fn read_many(&self, fact: Fact, iccids: &[Iccid]) -> Result<Answers, Failure> {
        let cards: Vec<_> = iccids.iter().map(|iccid| self.card(iccid)).collect();
        self.connector().read(&self.call(), fact, &cards).await
    }

    pub async fn statement(&self, month: &str, iccids: &[Iccid]) -> Result<Answers, Failure> {
        let cards: Vec<_> = iccids.iter().map(|iccid| self.card(iccid)).collect();
        self.connector().read_statement(&self.call(), month.parse().unwrap(), &cards).await
    }

    pub async fn change(&self, change: Change) -> Result<(), Failure> {
        let (iccid, key) = (Iccid::from_stored(ICCID), format!("key-{}", self.turns()));
        self.connector().change(&self.call(), change, self.card(&iccid), &key).await
    }

    fn card<'a>(&self, iccid: &'a Iccid) -> CardRef<'a> {
        CardRef { iccid, msisdn: self.msisdn, carrier_status: self.carrier_status }
    }
}

#[async_trait]
impl Pacer for Client {
    async fn admit(&self) -> Result<(), Failure> {
        self.turns.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}

pub fn iccids(count: usize) -> Vec<Iccid> {
    (1..=count).map(|number| format!("898600000000000{number:05}").parse().unwrap()).collect()
}

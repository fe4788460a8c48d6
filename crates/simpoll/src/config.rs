//! The config file, and the environment that overrides it. No error shows a value.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use figment::{
    Figment,
    error::Kind,
    providers::{Env, Format, Serialized, Toml},
};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use simpoll_carrier::{Account, AccountSettings};
use simpoll_core::AccountName;

pub const DEFAULT_FILE: &str = "simpoll.toml";

/// Other `SIMPOLL_` variables, such as the clients' `SIMPOLL_URL`, are not config.
const KEYS: [&str; 8] = [
    "listen",
    "data_dir",
    "database_url",
    "database_schema",
    "redis_url",
    "redis_prefix",
    "admin_token",
    "accounts",
];

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub listen: String,
    pub data_dir: PathBuf,
    pub database_url: Option<SecretString>,
    pub database_schema: Option<String>,
    pub redis_url: Option<SecretString>,
    pub redis_prefix: String,
    pub admin_token: Option<SecretString>,
    pub accounts: BTreeMap<AccountName, AccountSettings>,
}

impl Config {
    /// Without a `file`, reads `simpoll.toml` if there is one.
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let file = file.or(Some(Path::new(DEFAULT_FILE)).filter(|file| file.exists()));
        let mut figment = Figment::new();
        if let Some(file) = file {
            let text = simpoll_sheet::read_text(file).with_context(|| {
                format!("cannot read {}; `simpoll init` writes a config file", file.display())
            })?;
            figment = figment.merge(Toml::string(&text));
        }
        // The values stay text, so that a secret such as 007 is not read as a number.
        for (key, value) in Env::prefixed("SIMPOLL_").split("__").iter() {
            let top = key.as_str().split('.').next().unwrap_or_default();
            if KEYS.contains(&top) && !value.is_empty() {
                figment = figment.merge(Serialized::default(key.as_str(), value));
            }
        }
        let source = file.map_or("the environment".into(), |file| file.display().to_string());
        let mut config: Self = figment.extract().map_err(explain).context(source)?;
        // The data must not move with the directory that the server is started in.
        if let Some(folder) = file.and_then(Path::parent)
            && Env::var("SIMPOLL_DATA_DIR").is_none_or(|value| value.is_empty())
        {
            config.data_dir = folder.join(&config.data_dir);
        }
        config.check()?;
        Ok(config)
    }

    pub fn is_cluster(&self) -> bool {
        self.database_url.is_some()
    }

    pub fn accounts(&self) -> Result<Vec<Account>> {
        let account = |(name, settings): (&AccountName, &AccountSettings)| {
            Ok(Account::new(name.clone(), settings.clone())?)
        };
        self.accounts.iter().map(account).collect()
    }

    fn check(&self) -> Result<()> {
        if self.database_url.is_some() != self.redis_url.is_some() {
            bail!("a cluster needs both `database_url` and `redis_url`; set both, or neither");
        }
        let usable =
            |token: &str| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        if self.admin_token.as_ref().is_some_and(|token| !usable(token.expose_secret())) {
            bail!("`admin_token` must be ASCII without spaces; remove it to have one made");
        }
        self.accounts().map(drop)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:8080".into(),
            data_dir: "simpoll-data".into(),
            database_url: None,
            database_schema: None,
            redis_url: None,
            redis_prefix: "polling".into(),
            admin_token: None,
            accounts: BTreeMap::new(),
        }
    }
}

fn explain(error: figment::Error) -> anyhow::Error {
    let key = error.path.join(".");
    match error.kind {
        Kind::UnknownField(unknown, _) => {
            match KEYS.iter().find(|known| strsim::jaro_winkler(known, &unknown) > 0.88) {
                Some(known) => anyhow!("unknown key `{unknown}`; did you mean `{known}`?"),
                None => anyhow!("unknown key `{unknown}`; the keys are {}", KEYS.join(", ")),
            }
        }
        Kind::InvalidType(_, expected) | Kind::InvalidValue(_, expected) => {
            anyhow!("`{key}` must be {expected}")
        }
        // A syntax error quotes its line, which may hold a secret.
        kind => {
            let message = kind.to_string();
            let quotes = |line: &str| line.contains(" |");
            let lines = message.lines().filter(|line| !quotes(line));
            let parts: Vec<&str> =
                [key.as_str()].into_iter().chain(lines).filter(|part| !part.is_empty()).collect();
            anyhow!(parts.join(": "))
        }
    }
}

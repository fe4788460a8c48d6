use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use simpoll_core::Role;
use simpoll_engine::{Page, Tokens};

use super::ConfigFile;

#[derive(clap::Args)]
pub struct Token {
    #[command(flatten)]
    file: ConfigFile,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token and print it, this once
    Create {
        /// Shown as the operator in the audit log
        name: String,
        #[arg(long, default_value = "viewer", value_parser = role_parser())]
        role: Role,
    },
    /// List the tokens' names and roles
    List,
    /// Revoke a token, at once and everywhere
    Revoke { name: String },
}

impl Token {
    pub async fn run(self) -> Result<()> {
        let store = self.file.load()?.open_store().await?;
        let tokens = Tokens { store: &store, operator: "command line", now: chrono::Utc::now() };
        match self.action {
            Action::Create { name, role } => {
                let issued = tokens.create(&name, role).await?;
                println!("{}", if self.json { json!(issued).to_string() } else { issued.token });
            }
            Action::List if self.json => println!("{}", json!(Page::whole(tokens.list().await?))),
            Action::List => {
                for token in tokens.list().await? {
                    println!(
                        "{:<24} {:<9} {}",
                        token.name,
                        token.role,
                        token.created_at.date_naive()
                    );
                }
            }
            Action::Revoke { name } => tokens.revoke(&name).await?,
        }
        Ok(())
    }
}

fn role_parser() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(["viewer", "operator", "admin"]).try_map(|name| name.parse::<Role>())
}

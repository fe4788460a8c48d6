//! The outbox of stops and resumes. Whoever changes a command holds the lock of its card.

use serde::Deserialize;
use simpoll_core::{
    AccountName, CardId, Change, Command, CommandState, Standing, StopMemory, StopReason, Time,
    Urgency,
};
use utoipa::IntoParams;

use crate::{
    Db, Result,
    sql::{Columns, Param, and_equal},
};

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CommandFilter {
    pub state: Option<CommandState>,
    pub change: Option<Change>,
    pub reason: Option<StopReason>,
    pub account: Option<AccountName>,
}

name_fields!(Change, CommandState, StopReason, Urgency);
json_fields!(StopMemory, Vec<StopReason>);
record!(Standing { stop_reasons, exempt_until, stop_memory });
record!(Command {
    card_id,
    change,
    state,
    reason,
    urgency,
    idempotency_key,
    sends,
    failures,
    last_error,
    created_at,
    sent_at,
    accepted_at,
    due_at,
    reads_next,
});

struct CommandRow {
    command: Command,
    account: AccountName,
}
record!(CommandRow in "card_commands" { command, account });

impl Db {
    pub async fn commands_of(&mut self, cards: &[CardId]) -> Result<Vec<Command>> {
        let sql = format!("SELECT {} FROM card_commands WHERE card_id = ANY($1)", Command::names());
        self.all(&sql, &[&cards]).await
    }

    /// The cards whose commands the filter admits, in the order of their ids.
    pub async fn commanded_cards(
        &mut self,
        filter: &CommandFilter,
        after: CardId,
        most: u32,
    ) -> Result<Vec<CardId>> {
        let CommandFilter { state, change, reason, account } = filter;
        let mut params: Vec<&dyn Param> = vec![&after, &most];
        let conditions = and_equal(
            &[("state", state), ("change", change), ("reason", reason), ("account", account)],
            &mut params,
        );
        let sql = format!(
            "SELECT card_id FROM card_commands WHERE card_id > $1{conditions}
             ORDER BY card_id LIMIT $2"
        );
        self.all(&sql, &params).await
    }

    /// Commands that were due by then, in the order of that time and their cards.
    pub async fn overdue_commands(
        &mut self,
        by: Time,
        after: (Time, CardId),
        most: u32,
    ) -> Result<Vec<(Time, CardId)>> {
        let sql = "SELECT due_at, card_id FROM card_commands
            WHERE due_at <= $1 AND (due_at, card_id) > ($2, $3) ORDER BY due_at, card_id LIMIT $4";
        self.all(sql, &[&by, &after.0, &after.1, &most]).await
    }

    /// Looks at no more than `most` commands.
    pub async fn count_failed_commands(&mut self, most: u32) -> Result<Vec<(AccountName, u32)>> {
        let sql = "SELECT account, count(*) FROM
            (SELECT account FROM card_commands WHERE state = 'failed' LIMIT $1) AS failed
            GROUP BY account";
        self.all(sql, &[&most]).await
    }

    /// Sets the commands of some cards, each with its account. `None` removes a card's.
    pub async fn save_commands(
        &mut self,
        changes: &[(CardId, &AccountName, Option<&Command>)],
    ) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let cards: Vec<CardId> = changes.iter().map(|(card, ..)| *card).collect();
        self.execute("DELETE FROM card_commands WHERE card_id = ANY($1)", &[&&cards[..]]).await?;
        let rows = changes.iter().filter_map(|&(_, account, command)| {
            Some(CommandRow { command: command?.clone(), account: account.clone() })
        });
        self.insert_rows(&rows.collect::<Vec<_>>(), "").await
    }
}

//! Policies about stops, for an account or a tag.

use serde::Serialize;
use serde_json::json;
use simpoll_core::{Caller, Policies, Policy, PolicyScope};
use simpoll_store::Subject;
use utoipa::ToSchema;

use super::check_tag;
use crate::{Engine, Error, Result};

/// Every transaction reads them all.
const MOST_POLICIES: usize = 200;

#[derive(Debug, Serialize, ToSchema)]
pub struct PolicyView {
    pub scope: PolicyScope,
    pub name: String,
    pub policy: Policy,
}

impl Engine {
    pub async fn policies(&self) -> Result<Vec<PolicyView>> {
        let Policies { accounts, tags } = self.store.read().await?.policies().await?;
        let view = |scope| move |(name, policy)| PolicyView { scope, name, policy };
        let accounts = accounts.into_iter().map(view(PolicyScope::Account));
        Ok(accounts.chain(tags.into_iter().map(view(PolicyScope::Tag))).collect())
    }

    /// Cards that have a reason or a command are judged again now, the others at their next check.
    pub async fn set_policy(
        &self,
        caller: &Caller,
        scope: PolicyScope,
        name: &str,
        policy: Option<Policy>,
    ) -> Result<()> {
        policy.map_or(Ok(()), |policy| self.check_policy(scope, name, policy))?;
        let mut db = self.store.begin().await?;
        let Policies { accounts, tags } = db.policies().await?;
        let count = accounts.len() + tags.len();
        let before = if scope == PolicyScope::Account { accounts } else { tags }.remove(name);
        match (before, policy) {
            (None, None) => return Err(Error::NotFound("policy")),
            (None, _) if count >= MOST_POLICIES => {
                return Err(Error::Invalid(format!(
                    "there can be at most {MOST_POLICIES} policies"
                )));
            }
            _ => db.set_policy(scope, name, policy.as_ref()).await?,
        }
        let action = if policy.is_some() { "policy.set" } else { "policy.delete" };
        let detail = json!({ "before": before, "after": policy });
        self.audit(&mut db, caller, action, format!("{scope}:{name}"), detail).await?;
        db.request_reviews(&[Subject::Commands, Subject::Reasons], false).await?;
        db.commit().await?;
        self.upkeep.review_soon();
        Ok(())
    }

    fn check_policy(&self, scope: PolicyScope, name: &str, policy: Policy) -> Result<()> {
        let invalid = |message: &str| Err(Error::Invalid(message.into()));
        if policy.test_allowance_bytes.is_some_and(i64::is_negative) {
            return invalid("test_allowance_bytes must not be negative");
        }
        match scope {
            PolicyScope::Account => {
                self.check_account(&simpoll_core::AccountName::from_stored(name))
            }
            PolicyScope::Tag if policy.brake_budget.is_some() => {
                invalid("only an account has a brake_budget")
            }
            PolicyScope::Tag => check_tag(name),
        }
    }
}

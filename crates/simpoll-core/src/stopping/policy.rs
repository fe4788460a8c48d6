//! Settings about stops that an administrator gives to an account or to a tag.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use utoipa::ToSchema;

use super::StopRules;
use crate::{AccountName, CardCategory, Enforcement, Profile};

/// A tag's setting overrides the account's. Among a card's tags, the most lenient one wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Overrides the account's `enforcement` in the config file.
    pub enforcement: Option<Enforcement>,
    /// Stop a card that never had a package, once it has used more than the test allowance.
    pub stop_without_package: Option<bool>,
    /// The default is 0.
    #[schema(minimum = 0)]
    pub test_allowance_bytes: Option<i64>,
    /// Stop a card that loses its real-name status.
    pub stop_unverified: Option<bool>,
    /// For an account: the automatic stops, for one reason, that an hour may have.
    pub brake_budget: Option<u32>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Display,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PolicyScope {
    Account,
    Tag,
}

#[derive(Clone, Debug, Default)]
pub struct Policies {
    pub accounts: BTreeMap<String, Policy>,
    pub tags: BTreeMap<String, Policy>,
}

impl Policies {
    /// Takes the rules of the account's config, and answers with those of the card.
    pub fn apply(&self, profile: &Profile, rules: StopRules) -> StopRules {
        let observes = |policy: &Policy| policy.enforcement.map(|it| it == Enforcement::Observe);
        let spares_unpackaged =
            self.setting(profile, |it| it.stop_without_package.map(|stop| !stop));
        let spares_unverified = self.setting(profile, |it| it.stop_unverified.map(|stop| !stop));
        let test_allowance = self.setting(profile, |policy| policy.test_allowance_bytes);
        StopRules {
            enforcement: match self.setting(profile, observes) {
                Some(true) => Enforcement::Observe,
                Some(false) => Enforcement::Enforce,
                None => rules.enforcement,
            },
            test_allowance_bytes: (spares_unpackaged == Some(false))
                .then_some(test_allowance.unwrap_or(0)),
            stop_unverified: spares_unverified == Some(false)
                && profile.card_category != CardCategory::Industry,
            ..rules
        }
    }

    pub fn brake_budget(&self, account: &AccountName) -> Option<u32> {
        self.accounts.get(account.as_str())?.brake_budget
    }

    /// `lenience` must be larger for a more lenient policy.
    fn setting<T: Ord>(
        &self,
        profile: &Profile,
        lenience: impl Fn(&Policy) -> Option<T>,
    ) -> Option<T> {
        let of_tags = profile.tags.iter().filter_map(|tag| lenience(self.tags.get(tag)?)).max();
        of_tags.or_else(|| lenience(self.accounts.get(profile.account.as_str())?))
    }
}

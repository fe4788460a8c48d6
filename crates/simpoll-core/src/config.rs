//! Polling configs: which cards get which checks, and how often.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AccountName, CardCategory, ConfigId, NetworkStatus, Profile, RealName};

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct PollingConfig {
    pub id: ConfigId,
    #[serde(flatten)]
    pub rule: PollingRule,
}

/// A card follows the first enabled config whose conditions it meets. Intervals are in seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PollingRule {
    pub name: String,
    /// The lowest wins; among equals, the oldest.
    pub priority: i32,
    pub enabled: bool,
    pub real_name_status: Option<RealName>,
    pub card_category: Option<CardCategory>,
    pub account: Option<AccountName>,
    pub network_status: Option<NetworkStatus>,
    pub tag: Option<String>,
    pub real_name_check_enabled: bool,
    pub real_name_check_interval: Option<u32>,
    /// Lets the interval of an idle unverified card grow up to this.
    pub real_name_check_max_interval: Option<u32>,
    pub card_data_check_enabled: bool,
    pub card_data_check_interval: Option<u32>,
    /// Lets the interval of a card that is running out of allowance shrink down to this.
    pub card_data_check_min_interval: Option<u32>,
    pub package_check_enabled: bool,
    pub package_check_interval: Option<u32>,
}

/// All configs, in the order in which they are tried.
#[derive(Clone, Debug, Default)]
pub struct Configs(Vec<PollingConfig>);

impl Configs {
    pub fn new(mut configs: Vec<PollingConfig>) -> Self {
        configs.sort_by_key(|config| (config.rule.priority, config.id));
        Self(configs)
    }

    pub fn all(&self) -> &[PollingConfig] {
        &self.0
    }

    pub fn matching(&self, profile: &Profile) -> Option<&PollingConfig> {
        self.0.iter().find(|config| config.rule.matches(profile))
    }

    pub fn matching_id(&self, profile: &Profile) -> Option<ConfigId> {
        self.matching(profile).map(|config| config.id)
    }
}

impl PollingRule {
    /// 366 days.
    pub const LONGEST_INTERVAL: u32 = 366 * 24 * 3600;

    pub fn matches(&self, profile: &Profile) -> bool {
        self.matches_but_for_tag(profile)
            && self.tag.as_ref().is_none_or(|tag| profile.tags.contains(tag))
    }

    pub fn matches_but_for_tag(&self, profile: &Profile) -> bool {
        self.enabled
            && self.real_name_status.is_none_or(|wanted| wanted == profile.real_name_status)
            && self.card_category.is_none_or(|wanted| wanted == profile.card_category)
            && self.network_status.is_none_or(|wanted| wanted == profile.network_status)
            && self.account.as_ref().is_none_or(|wanted| *wanted == profile.account)
    }

    /// The message names the field at fault.
    pub fn validate(&self) -> Result<(), String> {
        if self.name.trim().is_empty() || self.name.chars().count() > 200 {
            return Err("name must be 1 to 200 characters".into());
        }
        for (field, required, interval) in [
            ("real_name_check", self.real_name_check_enabled, self.real_name_check_interval),
            ("real_name_check_max", false, self.real_name_check_max_interval),
            ("card_data_check", self.card_data_check_enabled, self.card_data_check_interval),
            ("card_data_check_min", false, self.card_data_check_min_interval),
            ("package_check", self.package_check_enabled, self.package_check_interval),
        ] {
            let longest = Self::LONGEST_INTERVAL;
            if !interval.map_or(!required, |seconds| (1..=longest).contains(&seconds)) {
                return Err(format!("{field}_interval must be 1 to {longest} seconds"));
            }
        }
        Ok(())
    }
}

/// Matches every card, ahead of a new installation's configs, and checks nothing.
impl Default for PollingRule {
    fn default() -> Self {
        Self {
            name: String::new(),
            priority: 50,
            enabled: true,
            real_name_status: None,
            card_category: None,
            account: None,
            network_status: None,
            tag: None,
            real_name_check_enabled: false,
            real_name_check_interval: None,
            real_name_check_max_interval: None,
            card_data_check_enabled: false,
            card_data_check_interval: None,
            card_data_check_min_interval: None,
            package_check_enabled: false,
            package_check_interval: None,
        }
    }
}

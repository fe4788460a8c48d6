//! Choosing cards, for a list or a bulk action.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    AccountName, Card, CardCategory, ConfigId, Configs, Iccid, NetworkStatus, PoolId, Profile,
    RealName, StopReason,
};

/// A card must meet every condition that is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CardFilter {
    /// A whole ICCID, its last four or more characters, or a phone number.
    pub search: Option<String>,
    pub account: Option<AccountName>,
    pub card_category: Option<CardCategory>,
    pub real_name_status: Option<RealName>,
    pub network_status: Option<NetworkStatus>,
    pub tag: Option<String>,
    pub matched_config_id: Option<ConfigId>,
    pub pool_id: Option<PoolId>,
    pub stop_reason: Option<StopReason>,
    /// Whether the latest check failed.
    pub has_error: Option<bool>,
}

impl CardFilter {
    pub fn admits(&self, card: &Card, configs: &Configs) -> bool {
        let found = |text: String| {
            card.iccid.as_str().ends_with(&text) || card.msisdn.as_ref() == Some(&text)
        };
        self.admits_profile(&card.profile)
            && self.tag.as_ref().is_none_or(|tag| card.profile.tags.contains(tag))
            && self.pool_id.is_none_or(|pool| card.pool_id == Some(pool))
            && self.stop_reason.is_none_or(|reason| card.standing.stop_reasons.contains(&reason))
            && self.has_error.is_none_or(|wanted| wanted == card.last_error.is_some())
            && self.search_text().is_none_or(found)
            && self
                .matched_config_id
                .is_none_or(|id| configs.matching_id(&card.profile) == Some(id))
    }

    /// Whether a card with this profile, and any tags, might be admitted.
    pub fn may_admit(&self, profile: &Profile, configs: &Configs) -> bool {
        let may_match = |id| {
            (configs.all().iter())
                .filter(|config| config.rule.matches_but_for_tag(profile))
                .find(|config| config.id == id || config.rule.tag.is_none())
                .is_some_and(|config| config.id == id)
        };
        self.admits_profile(profile) && self.matched_config_id.is_none_or(may_match)
    }

    /// Whether [`Self::may_admit`] and `has_error` say all that there is to say.
    pub fn goes_by_segment(&self, configs: &Configs) -> bool {
        let tags_matter = configs.all().iter().any(|it| it.rule.enabled && it.rule.tag.is_some());
        let rest = Self {
            account: None,
            card_category: None,
            real_name_status: None,
            network_status: None,
            has_error: None,
            matched_config_id: self.matched_config_id.filter(|_| tags_matter),
            ..self.clone()
        };
        rest == Self::default()
    }

    /// The search, spelled as cards are stored.
    pub fn search_text(&self) -> Option<String> {
        let text: String = self.search.as_ref()?.split_whitespace().collect();
        let whole = text.parse::<Iccid>().map(|iccid| iccid.to_string());
        Some(whole.unwrap_or_else(|_| text.to_ascii_uppercase())).filter(|text| !text.is_empty())
    }

    fn admits_profile(&self, profile: &Profile) -> bool {
        self.account.as_ref().is_none_or(|wanted| *wanted == profile.account)
            && self.card_category.is_none_or(|wanted| wanted == profile.card_category)
            && self.real_name_status.is_none_or(|wanted| wanted == profile.real_name_status)
            && self.network_status.is_none_or(|wanted| wanted == profile.network_status)
    }
}

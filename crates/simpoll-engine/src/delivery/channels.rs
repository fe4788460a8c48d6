//! The channels that alerts are sent to.

use serde::{Deserialize, Serialize};
use simpoll_core::{Caller, Language, ReceiverHealth, ReceiverId};
use simpoll_notify::{Channel, ChannelView};
use simpoll_store::{Purpose, Receiver};
use utoipa::ToSchema;

use super::receivers::{destination, set_destination, unquoted};
use crate::{Engine, Error, Result};

#[derive(Debug, Serialize, ToSchema)]
pub struct AlertChannel {
    pub id: ReceiverId,
    pub name: String,
    pub enabled: bool,
    pub language: Language,
    #[serde(flatten)]
    pub view: ChannelView,
    #[serde(flatten)]
    pub health: ReceiverHealth,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChannelTerms {
    pub name: String,
    #[serde(default = "simpoll_core::yes")]
    pub enabled: bool,
    #[serde(default)]
    pub language: Language,
    /// Write-only. A new channel needs it; a change that leaves it out keeps the stored one.
    #[serde(default, deserialize_with = "unquoted")]
    pub settings: Option<Channel>,
}

impl Engine {
    pub async fn alert_channels(&self) -> Result<Vec<AlertChannel>> {
        let channels = self.store.read().await?.receivers(Purpose::Channel).await?;
        channels.into_iter().map(AlertChannel::of).collect()
    }

    pub async fn alert_channel(&self, id: ReceiverId) -> Result<AlertChannel> {
        AlertChannel::of(self.find_receiver(Purpose::Channel, id).await?)
    }

    pub async fn create_channel(
        &self,
        caller: &Caller,
        terms: ChannelTerms,
    ) -> Result<AlertChannel> {
        if terms.settings.is_none() {
            return Err(Error::Invalid("a new channel needs settings".into()));
        }
        let fill = |receiver: &mut Receiver| terms.apply(receiver);
        AlertChannel::of(self.create_receiver(caller, Purpose::Channel, fill).await?)
    }

    pub async fn replace_channel(
        &self,
        caller: &Caller,
        id: ReceiverId,
        terms: ChannelTerms,
    ) -> Result<AlertChannel> {
        let change = |receiver: &mut Receiver| terms.apply(receiver);
        AlertChannel::of(self.change_receiver(caller, Purpose::Channel, id, change).await?)
    }
}

impl AlertChannel {
    fn of(receiver: Receiver) -> Result<Self> {
        let view = destination(&receiver)?.view();
        let Receiver { id, name, enabled, language, health, .. } = receiver;
        Ok(Self { id, name, enabled, language, view, health })
    }
}

impl ChannelTerms {
    fn apply(self, receiver: &mut Receiver) -> Result<()> {
        (receiver.name, receiver.enabled) = (self.name, self.enabled);
        receiver.language = self.language;
        self.settings.map_or(Ok(()), |channel| set_destination(receiver, &channel))
    }
}

//! The event feed: every event once, in order, from a cursor.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use simpoll_core::{Event, EventKind};
use utoipa::{IntoParams, ToSchema};

use crate::{Engine, Error, Paging, Result};

/// A page looks at no more events than this, however few of them are wanted.
const WINDOW: i64 = 50_000;
const READERS_PATIENCE: Duration = Duration::from_secs(2);
/// Longer than the database lets a frozen worker keep a transaction open.
const LONG_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FeedFilter {
    /// Kinds of event, separated by commas. All, if left out.
    #[param(example = "stopped,resumed")]
    pub kinds: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct FeedPage {
    pub items: Vec<Event>,
    /// Never null: at the end of the feed, it is where later events will be found.
    pub next_cursor: String,
    /// Whether it is worth asking again at once.
    pub has_more: bool,
}

/// A stretch of the feed that no further event can turn up in.
pub(crate) struct Stretch {
    pub events: Vec<Event>,
    pub through: i64,
    pub has_more: bool,
}

impl Engine {
    /// No cursor starts at the oldest event that is kept, and `now` after the newest.
    pub async fn feed(&self, filter: &FeedFilter, paging: &Paging) -> Result<FeedPage> {
        let end = match paging.cursor.as_deref() {
            Some("now") => self.feed_end().await?,
            // A slow writer of events holds the reader where it is.
            _ => self.store.settled_event(READERS_PATIENCE).await?.unwrap_or(0),
        };
        self.feed_through(end, filter, paging).await
    }

    /// A page of the feed as it was when `end` was its last event.
    pub(crate) async fn feed_through(
        &self,
        end: i64,
        filter: &FeedFilter,
        paging: &Paging,
    ) -> Result<FeedPage> {
        let (kinds, limit) = (filter.kinds()?, paging.limit()?);
        if paging.cursor.as_deref() == Some("now") {
            return Ok(FeedPage {
                items: Vec::new(),
                next_cursor: end.to_string(),
                has_more: false,
            });
        }
        let after = match paging.key()? {
            Some(cursor) => cursor,
            None => self.store.read().await?.last_removed_event().await?,
        };
        if !(0..=self.store.read().await?.last_event().await?).contains(&after) {
            return Err(Error::Invalid("cursor is not from this feed".into()));
        }
        let stretch = self.stretch(after, end, &kinds, limit).await?;
        // Asked last, since cleanup may have been at work meanwhile.
        if after < self.store.read().await?.last_removed_event().await? {
            let message = "cleanup has removed events that follow this cursor; leave the cursor \
                out to go on from the oldest that is kept";
            return Err(Error::Conflict { code: "cursor_expired", message: message.into() });
        }
        let Stretch { events: items, through, has_more } = stretch;
        Ok(FeedPage { items, next_cursor: through.to_string(), has_more })
    }

    /// Every event that is committed from now on comes after this one.
    pub(crate) async fn feed_end(&self) -> Result<i64> {
        let end = self.store.settled_event(LONG_PATIENCE).await?;
        end.ok_or_else(|| Error::Unavailable("a transaction that writes events is stuck".into()))
    }

    /// Makes no headway while a transaction that writes events is stuck.
    pub(crate) async fn read_feed(
        &self,
        after: i64,
        kinds: &[EventKind],
        most: u32,
    ) -> Result<Stretch> {
        let end = self.store.settled_event(LONG_PATIENCE).await?.unwrap_or(0);
        self.stretch(after, end, kinds, most).await
    }

    async fn stretch(
        &self,
        after: i64,
        end: i64,
        kinds: &[EventKind],
        most: u32,
    ) -> Result<Stretch> {
        let reach = end.clamp(after, after.saturating_add(WINDOW));
        let events = self.store.read().await?.events_between(after, reach, kinds, most).await?;
        let through = events.get(most as usize - 1).map_or(reach, |last| last.id);
        Ok(Stretch { events, through, has_more: through < end })
    }
}

impl FeedFilter {
    fn kinds(&self) -> Result<Vec<EventKind>> {
        let kind = |name: &str| {
            let unknown = |_| Error::Invalid(format!("kinds: `{name}` is no kind of event"));
            name.trim().parse().map_err(unknown)
        };
        self.kinds.iter().flat_map(|kinds| kinds.split(',')).map(kind).collect()
    }
}

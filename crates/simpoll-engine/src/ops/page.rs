//! Lists that are read a page at a time.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Error, Result};

#[derive(Debug, Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Null on the last page. A page before it may be short, or even empty.
    #[schema(required)]
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<u32>,
}

impl<T> Page<T> {
    /// A list that is short enough to come whole.
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next_cursor: None }
    }

    /// Takes up to `limit + 1` items. The one beyond the limit only shows that there are more.
    pub(crate) fn cut(mut items: Vec<T>, limit: u32, key: impl Fn(&T) -> i64) -> Self {
        let more = items.len() > limit as usize;
        items.truncate(limit as usize);
        Self { next_cursor: items.last().filter(|_| more).map(|last| key(last).to_string()), items }
    }
}

impl Paging {
    pub(crate) fn limit(&self) -> Result<u32> {
        Some(self.limit.unwrap_or(100))
            .filter(|limit| (1..=1000).contains(limit))
            .ok_or_else(|| Error::Invalid("limit must be 1 to 1000".into()))
    }

    /// For a list with the newest first: every item of the page has a lower key than this.
    pub(crate) fn before(&self) -> Result<i64> {
        Ok(self.key()?.unwrap_or(i64::MAX))
    }

    /// The key of the last item of the page before.
    pub(crate) fn key(&self) -> Result<Option<i64>> {
        let cursor = self.cursor.as_deref().filter(|cursor| !cursor.is_empty());
        let key = cursor.map(str::parse).transpose();
        key.map_err(|_| Error::Invalid("cursor must be a next_cursor from this list".into()))
    }
}

//! A file that is written a page at a time, as fast as its receiver takes it.

use std::{
    io::{self, Write},
    mem,
    sync::Arc,
};

use futures_util::{
    Stream, StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value as Json;
use simpoll_sheet::{Format, Value, Writer};
use tokio::task::block_in_place;

use crate::{Error, Page, Paging, Result};

pub struct Download {
    /// Without the extension.
    pub name: &'static str,
    pub format: Format,
    /// After an error the file is incomplete, and must not pass for whole.
    pub pieces: BoxStream<'static, Result<Vec<u8>>>,
}

pub(super) type Cells = Vec<Value<'static>>;

/// What has been written and not yet sent.
#[derive(Clone, Default)]
struct Unsent(Arc<Mutex<Vec<u8>>>);

impl Download {
    /// A list as the API gives it, with the named fields as columns.
    pub(super) async fn of_list<T, Next>(
        name: &'static str,
        format: Format,
        fields: &'static [&'static str],
        page: impl FnMut(Paging) -> Next + Send + 'static,
    ) -> Result<Self>
    where
        Next: Future<Output = Result<Page<T>>> + Send + 'static,
        T: Serialize + Send + 'static,
    {
        let cells = move |item: T| {
            let mut item = serde_json::json!(item);
            fields.iter().map(|&field| cell(item[field].take())).collect()
        };
        let batches = pages(page).map_ok(move |items| items.into_iter().map(cells).collect());
        Self::new(name, format, fields, batches).await
    }

    /// It waits for the first batch, so that a bad request gets an error instead of a broken file.
    pub(super) async fn new(
        name: &'static str,
        format: Format,
        header: &[impl AsRef<str> + Sync],
        batches: impl Stream<Item = Result<Vec<Cells>>> + Send + 'static,
    ) -> Result<Self> {
        let mut batches = batches.boxed();
        let first = batches.try_next().await?;
        let batches = stream::iter(first.map(Ok)).chain(batches.fuse());
        let unsent = Unsent::default();
        let writer = Writer::new(format, header, unsent.clone()).map_err(unwritable)?;
        let pieces = stream::try_unfold(Some((writer, batches, unsent)), async |state| {
            let Some((mut writer, mut batches, unsent)) = state else { return Ok(None) };
            let Some(rows) = batches.try_next().await? else {
                writer.finish().map_err(unwritable)?;
                return Ok(Some((unsent.take(), None)));
            };
            block_in_place(|| rows.into_iter().try_for_each(|row| writer.row(row)))
                .map_err(unwritable)?;
            Ok(Some((unsent.take(), Some((writer, batches, unsent)))))
        });
        Ok(Self { name, format, pieces: pieces.boxed() })
    }
}

/// The items of each page in turn. No connection is held between two.
pub(super) fn pages<T, Next: Future<Output = Result<Page<T>>>>(
    mut page: impl FnMut(Paging) -> Next,
) -> impl Stream<Item = Result<Vec<T>>> {
    let paging = |cursor| Paging { cursor, limit: Some(1000) };
    stream::try_unfold(Some(paging(None)), move |wanted| {
        let fetching = wanted.map(&mut page);
        async move {
            let Some(fetching) = fetching else { return Ok(None) };
            let Page { items, next_cursor } = fetching.await?;
            Ok(Some((items, next_cursor.map(Some).map(paging))))
        }
    })
    .fuse()
}

fn cell(json: Json) -> Value<'static> {
    let plain = |item: &Json| item.as_str().map_or_else(|| item.to_string(), String::from);
    match json {
        Json::Null => Value::Empty,
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join("; ").into(),
        other => other.as_i64().map_or_else(|| other.to_string().into(), Value::Integer),
    }
}

fn unwritable(error: io::Error) -> Error {
    Error::Unavailable(format!("an export could not be written: {error}"))
}

impl Unsent {
    fn take(&self) -> Vec<u8> {
        mem::take(&mut self.0.lock())
    }
}

impl Write for Unsent {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

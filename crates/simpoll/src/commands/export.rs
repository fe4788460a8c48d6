use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use reqwest::{Method, Response};
use serde_json::json;

use crate::{client::Client, output::NewFile, progress};

const LISTS: [&str; 9] =
    ["cards", "packages", "pools", "commands", "usage", "triggers", "alerts", "events", "audit"];

#[derive(clap::Args)]
pub struct Export {
    /// A workbook if it ends in .xlsx, else CSV [default: CSV on standard output]
    file: Option<PathBuf>,
    /// What to export
    #[arg(long, default_value = "cards", value_parser = LISTS)]
    list: String,
    /// A filter of that list in the API, such as tag=east; it may be repeated
    #[arg(long = "where", value_name = "NAME=VALUE", value_parser = name_and_value)]
    filters: Vec<(String, String)>,
    #[command(flatten)]
    client: Client,
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let path = format!("/{}/export", self.list);
        let Some(file) = &self.file else {
            ensure!(!self.client.json, "--json needs a FILE for the export to go to");
            let request = self.client.request(Method::GET, &path)?.query(&self.filters);
            return receive(self.client.send(request).await?, io::stdout()).await.map(drop);
        };
        let bytes = download(&self.client, &path, &self.filters, file).await?;
        if self.client.json {
            println!("{}", json!({ "file": file.to_string_lossy(), "bytes": bytes }));
        } else {
            println!("Wrote {} ({})", file.display(), indicatif::HumanBytes(bytes));
        }
        Ok(())
    }
}

/// The file's extension picks the format. Answers with its size.
pub(super) async fn download(
    client: &Client,
    path: &str,
    filters: &[(String, String)],
    file: &Path,
) -> Result<u64> {
    let is_workbook =
        file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx"));
    let request = client.request(Method::GET, path)?.query(filters);
    let request = request.query(&[("format", if is_workbook { "xlsx" } else { "csv" })]);
    let new = NewFile::at(file)?;
    let bar = progress::bar(0, "{spinner} Downloading: {bytes}");
    let bytes = receive(client.send(request).await?, bar.wrap_write(new.draft())).await?;
    new.finish()?;
    Ok(bytes)
}

async fn receive(mut response: Response, mut output: impl Write) -> Result<u64> {
    let mut bytes = 0;
    while let Some(piece) = response.chunk().await.context("the download was cut off")? {
        output.write_all(&piece).context("cannot write the export")?;
        bytes += piece.len() as u64;
    }
    Ok(bytes)
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

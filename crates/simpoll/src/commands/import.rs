use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail};
use reqwest::{Body, Method};
use simpoll_engine::{ImportReport, ImportState};
use tokio::fs::File;
use tokio_util::io::ReaderStream;

use crate::{client::Client, progress};

const POLL_EVERY: Duration = Duration::from_millis(100);
const ERRORS_PRINTED: usize = 20;

#[derive(clap::Args)]
pub struct Import {
    /// A CSV, TSV, XLS or XLSX file
    file: PathBuf,
    /// What the file lists
    #[arg(long, default_value = "cards", value_parser = ["cards", "packages"])]
    list: String,
    /// Save the rejected rows here, as XLSX or CSV, if there are any
    #[arg(long, value_name = "FILE")]
    rejected: Option<PathBuf>,
    /// Only tell what would happen
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    client: Client,
}

impl Import {
    pub async fn run(self) -> Result<()> {
        let report = self.follow(self.upload().await?).await?;
        if self.client.json {
            println!("{:#}", serde_json::json!(report));
        } else if report.import.failure.is_none() || report.import.counts != Default::default() {
            print(&report);
        }
        if let Some(file) = self.rejected.as_ref().filter(|_| report.import.counts.rejected > 0) {
            let path = format!("/imports/{}/rejected", report.import.id);
            super::export::download(&self.client, &path, &[], file).await?;
        }
        if let Some(failure) = report.import.failure {
            bail!("{}: {failure}", self.file.display());
        }
        Ok(())
    }

    async fn upload(&self) -> Result<ImportReport> {
        let cannot_read = || format!("cannot read {}", self.file.display());
        let file = File::open(&self.file).await.with_context(cannot_read)?;
        let metadata = file.metadata().await?;
        if metadata.is_dir() {
            bail!("{}: it is a folder", cannot_read());
        }
        let bar = progress::bar(metadata.len(), "Uploading {wide_bar} {bytes}/{total_bytes}");
        let counted = futures_util::TryStreamExt::inspect_ok(
            ReaderStream::with_capacity(file, 256 << 10),
            move |piece| bar.inc(piece.len() as u64),
        );
        let request = (self.client.request(Method::POST, &format!("/{}/import", self.list))?)
            .query(&[("background", true), ("dry_run", self.dry_run)])
            .body(Body::wrap_stream(counted));
        Ok(self.client.send(request).await?.json().await?)
    }

    async fn follow(&self, mut report: ImportReport) -> Result<ImportReport> {
        let bar = progress::bar(100, "Importing {wide_bar} {percent}%");
        let request =
            self.client.request(Method::GET, &format!("/imports/{}", report.import.id))?;
        while report.import.state == ImportState::Running {
            bar.set_position(report.import.progress.into());
            tokio::time::sleep(POLL_EVERY).await;
            let request = request.try_clone().expect("it has no body");
            report = self.client.send(request).await?.json().await?;
        }
        Ok(report)
    }
}

fn print(ImportReport { import, errors }: &ImportReport) {
    let counts = import.counts;
    println!(
        "{}{} created, {} updated, {} unchanged, {} rejected",
        if import.dry_run { "Dry run: " } else { "" },
        counts.created,
        counts.updated,
        counts.unchanged,
        counts.rejected
    );
    if counts.waiting_for_card > 0 {
        println!("{} waiting for their cards to be imported", counts.waiting_for_card);
    }
    for (what, names) in [("Columns", &import.unknown_columns), ("Sheets", &import.skipped_sheets)]
    {
        if !names.0.is_empty() {
            println!("{what} not read: {}", names.0.join(", ").escape_debug());
        }
    }
    for error in errors.iter().take(ERRORS_PRINTED) {
        let sheet = error.sheet.as_ref().map(|sheet| format!(" of {sheet:?}")).unwrap_or_default();
        println!("Row {}{sheet}: {}", error.row, error.message);
    }
    if counts.rejected as usize > ERRORS_PRINTED {
        println!("...and more; --rejected FILE saves them");
    }
}

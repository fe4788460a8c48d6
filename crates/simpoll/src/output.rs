//! Files that appear whole or not at all.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Only its owner can read it, since it holds customers' data.
pub struct NewFile {
    draft: NamedTempFile,
    path: PathBuf,
}

impl NewFile {
    pub fn at(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        let draft = NamedTempFile::new_in(folder);
        let draft = draft.with_context(|| format!("cannot write in {}", folder.display()))?;
        Ok(Self { draft, path })
    }

    pub fn draft(&self) -> &NamedTempFile {
        &self.draft
    }

    pub fn finish(self) -> Result<()> {
        self.draft.as_file().sync_all()?;
        let placed = self.draft.persist(&self.path).map(drop);
        placed.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

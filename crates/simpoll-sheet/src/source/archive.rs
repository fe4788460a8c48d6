//! The ZIP archive around an XLSX workbook.

use std::{
    fs::File,
    io::{BufReader, BufWriter, Read, Seek},
};

use zip::{ZipArchive, ZipWriter};

use crate::{FileError, limits};

/// A copy with its headers written afresh. Streaming writers leave a part's header at odds with
/// the archive's directory, which Excel overlooks and calamine refuses.
pub fn repacked(file: &File) -> Result<impl Read + Seek, FileError> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(FileError::damaged)?;
    check_parts(&mut archive, file.metadata()?.len())?;
    let copy = tempfile::tempfile()?;
    let mut writer = ZipWriter::new(BufWriter::new(&copy));
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(FileError::damaged)?;
        writer.raw_copy_file(part).map_err(FileError::damaged)?;
    }
    writer.finish().map_err(FileError::damaged)?.rewind()?;
    Ok(BufReader::new(copy))
}

/// The declared sizes can be trusted, since unpacking a part fails once it outgrows its own.
fn check_parts(archive: &mut ZipArchive<impl Read + Seek>, bytes: u64) -> Result<(), FileError> {
    const ALWAYS_ALLOWED: u64 = 16 << 20;
    let by_ratio = bytes.saturating_mul(limits::UNPACKED_RATIO);
    let limit = by_ratio.clamp(ALWAYS_ALLOWED, limits::UNPACKED_BYTES);
    let (mut total, mut shared, mut is_xlsx) = (0_u64, 0_u64, false);
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(FileError::damaged)?;
        let name = part.name().map_err(FileError::damaged)?.to_ascii_lowercase();
        is_xlsx |= name.ends_with("workbook.xml");
        total = total.saturating_add(part.size().max(part.compressed_size()));
        if name.ends_with(".xml") && !name.contains("worksheets") {
            shared = shared.saturating_add(part.size());
        }
    }
    if total > limit {
        return Err(FileError::TooLarge { limit, of: "bytes when unpacked" });
    }
    if shared > limits::SHARED_BYTES {
        return Err(FileError::TooLarge { limit: limits::SHARED_BYTES, of: "bytes of text" });
    }
    is_xlsx.then_some(()).ok_or(FileError::Unsupported("a ZIP archive, or an ODS or XLSB workbook"))
}

//! The ZIP archive around an XLSX workbook.

use std::{
    fs::File,
    io::{BufReader, BufWriter, Read, Seek, Write},
};

use zip::{ZipArchive, ZipWriter, result::ZipError};

use crate::{FileError, limits};

/// A copy with its headers written afresh. Streaming writers leave a part's header at odds with
/// the archive's directory, which Excel overlooks and calamine refuses.
pub fn repacked(file: &File) -> Result<impl Read + Seek, FileError> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(FileError::damaged)?;
    check_parts(&mut archive, file.metadata()?.len())?;
    let copy = tempfile::tempfile()?;
    copy_parts(&mut archive, &copy)?;
    Ok(BufReader::new(copy))
}

/// Leaves `copy` at its start.
fn copy_parts(
    archive: &mut ZipArchive<impl Read + Seek>,
    copy: impl Write + Seek,
) -> Result<(), FileError> {
    let mut writer = ZipWriter::new(BufWriter::new(copy));
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(FileError::damaged)?;
        writer.raw_copy_file(part).map_err(copy_failure)?;
    }
    Ok(writer.finish().map_err(copy_failure)?.rewind()?)
}

/// A part that makes no sense can come as an I/O error too, but not as one of the system's.
fn copy_failure(error: ZipError) -> FileError {
    match error {
        ZipError::Io(error) if error.raw_os_error().is_some() => FileError::Io(error),
        other => FileError::damaged(other),
    }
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

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    #[test]
    fn a_copy_that_cannot_be_written_is_not_blamed_on_the_workbook() {
        let workbook = rust_xlsxwriter::Workbook::new().save_to_buffer().unwrap();
        let mut archive = ZipArchive::new(Cursor::new(workbook)).unwrap();
        let copy = tempfile::NamedTempFile::new().unwrap();
        let read_only = File::open(copy.path()).unwrap();
        let error = copy_parts(&mut archive, read_only).unwrap_err();
        assert!(matches!(error, FileError::Io(_)), "{error}");
    }
}

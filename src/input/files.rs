//! Reading files within limits, and replacing them without risk.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

/// The largest file that is read. The kernel's header has about 130 KiB.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// What messages call `-`.
pub const STANDARD_INPUT: &str = "<stdin>";

/// Reads a file that the user named. It may be a pipe, and `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        return read_limited(io::stdin()).context("cannot read standard input");
    }
    let read = || {
        ensure!(!path.is_dir(), "it is a directory");
        read_limited(File::open(path)?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// What to call a file that the user named.
pub fn display_name(path: &Path) -> String {
    if path == Path::new("-") {
        STANDARD_INPUT.into()
    } else {
        path.display().to_string()
    }
}

/// Whether a file is packed with gzip, xz, zstd, bzip2 or zip, as mail archives and kernel modules are.
pub fn is_compressed(bytes: &[u8]) -> bool {
    let signatures: [&[u8]; 5] = [
        b"BZh91AY&SY",
        b"PK\x03\x04",
        b"\x1f\x8b\x08",
        b"\xfd7zXZ\0",
        b"\x28\xb5\x2f\xfd",
    ];
    signatures
        .iter()
        .any(|signature| bytes.starts_with(signature))
}

/// Whether two paths lead to one regular file.
pub fn is_same(a: &Path, b: &Path) -> bool {
    a.is_file() && fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

/// Reads a file that the user did not name, such as a member of a tree, if it exists.
///
/// Only regular files are opened: nobody would be writing to a pipe found this way.
pub fn read_regular(path: &Path) -> Result<Option<Vec<u8>>> {
    let read = || match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => {
            read_expecting(File::open(path)?, metadata.len()).map(Some)
        }
        Ok(_) => bail!("it is not a regular file"),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a stream to its end, or to the limit.
pub fn read_limited(source: impl Read) -> Result<Vec<u8>> {
    read_expecting(source, 0)
}

fn read_expecting(source: impl Read, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length.min(MAX_FILE_BYTES) as usize);
    source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_FILE_BYTES,
        "it is over the file size limit of {} MiB",
        MAX_FILE_BYTES >> 20
    );
    Ok(bytes)
}

/// Writes a file. One that exists is replaced in a single step, so that it is whole whatever
/// happens, and keeps its permissions and any symbolic link that leads to it.
pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => replace(path, &metadata, contents),
        // A new file or a device has nothing to lose.
        _ => fs::write(path, contents),
    }
    .with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, old: &fs::Metadata, contents: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let directory = path.parent().expect("a canonical file path has a parent");
    let mut new = tempfile::Builder::new()
        .prefix(".cwsr-")
        .tempfile_in(directory)?;
    new.as_file_mut().write_all(contents)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and only root is likely to need to.
        let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
    }
    new.as_file().set_permissions(old.permissions())?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}

/// Takes the lock on replacing a file, which lasts until the result is dropped. If another process
/// has it, this calls `on_wait` and waits.
///
/// The lock is on the directory, as a file that has been replaced is another file.
pub fn lock(path: &Path, on_wait: impl FnOnce()) -> io::Result<File> {
    let path = fs::canonicalize(path)?;
    let directory = File::open(path.parent().unwrap_or(&path))?;
    match directory.try_lock() {
        Err(fs::TryLockError::WouldBlock) => {
            on_wait();
            directory.lock()?;
        }
        other => other?,
    }
    Ok(directory)
}

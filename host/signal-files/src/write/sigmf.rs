//! SigMF: metadata in JSON and interleaved samples, as two files or in one tar archive.

use super::output::cannot_write;
use super::{Format, Heading, Out, Output, extension};
use crate::Float;
use anyhow::{Result, ensure};
use serde_json::json;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const VERSION: &str = "1.2.5";
const TAR_BLOCK: u64 = 512;

/// The samples' file and the metadata's, of which `path` is either.
pub fn halves(path: &Path) -> [PathBuf; 2] {
    ["sigmf-data", "sigmf-meta"].map(|wanted| match extension(path) == wanted {
        true => path.into(),
        false => path.with_extension(wanted),
    })
}

pub fn pair(path: &Path) -> Result<(Output, Output)> {
    let [data, meta] = halves(path);
    let (data, meta) = (Output::check(&data)?, Output::check(&meta)?);
    ensure!(!data.is_same_file(&meta), "{}: the pair's two names are one file", cannot_write(path));
    Ok((data, meta))
}

/// SigMF has one centre for all channels. Channels with their own get none, and an extension lists them.
/// Those count from the input's centre if that is not known.
pub fn metadata<T: Float>(heading: &Heading) -> io::Result<Vec<u8>> {
    let kind = if heading.complex { 'c' } else { 'r' };
    let mut global = json!({
        "core:datatype": format!("{kind}f{}_le", 8 * size_of::<T>()),
        "core:version": VERSION,
        "core:recorder": "ptxfft",
    });
    let mut capture = json!({ "core:sample_start": 0 });
    if let Some(rate) = heading.rate() {
        global["core:sample_rate"] = json!(rate);
    }
    if let Some(center) = heading.center() {
        capture["core:frequency"] = json!(center);
    }
    if heading.columns() > 1 {
        global["core:num_channels"] = json!(heading.columns());
        if let Some(centers) = heading.channel_centers() {
            global["core:extensions"] =
                json!([{ "name": "ptxfft", "version": "1.0.0", "optional": true }]);
            capture["ptxfft:channel_frequencies"] = json!(centers);
        }
    }
    let whole = json!({ "global": global, "captures": [capture], "annotations": [] });
    Ok([serde_json::to_vec_pretty(&whole)?, vec![b'\n']].concat())
}

/// The samples of a pair.
pub struct Dataset;

impl<T: Float> Format<T> for Dataset {}

/// One recording, as NAME/NAME.sigmf-meta and NAME/NAME.sigmf-data.
pub struct Archive {
    name: String,
    /// In seconds since 1970.
    time: u64,
}

impl Archive {
    pub fn new(path: &Path) -> Self {
        // No system may take the name for a way out of the folder that it is unpacked in.
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace(['\\', ':'], "_");
        let name = if stem.starts_with('.') { format!("_{stem}") } else { stem };
        let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Self { name, time }
    }

    /// Its pax records hold a name of any length and a size of over 8 GiB, in a fixed width.
    fn member_head(&self, extension: &str, bytes: u64) -> io::Result<Vec<u8>> {
        let (path, size) = (format!("{0}/{0}.{extension}", self.name), format!("{bytes:020}"));
        let mut builder = tar::Builder::new(Vec::new());
        builder.append_pax_extensions([("path", path.as_bytes()), ("size", size.as_bytes())])?;
        let mut header = tar::Header::new_ustar();
        header.set_path(format!("recording.{extension}"))?;
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(bytes);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(self.time);
        header.set_cksum();
        Ok([&builder.get_ref()[..], header.as_bytes()].concat())
    }
}

impl<T: Float> Format<T> for Archive {
    fn seeks(&self, known: bool) -> bool {
        !known
    }

    fn head(&self, heading: &Heading, rows: u64) -> io::Result<Vec<u8>> {
        let metadata = metadata::<T>(heading)?;
        let len = metadata.len() as u64;
        let samples = self.member_head("sigmf-data", data_bytes::<T>(heading, rows))?;
        Ok([self.member_head("sigmf-meta", len)?, metadata, padding(len), samples].concat())
    }

    /// Two empty blocks end an archive.
    fn tail(&mut self, heading: &Heading, rows: u64, out: &mut Out) -> io::Result<()> {
        out.write_all(&padding(data_bytes::<T>(heading, rows)))?;
        out.write_all(&[0; 2 * TAR_BLOCK as usize])
    }
}

fn data_bytes<T: Float>(heading: &Heading, rows: u64) -> u64 {
    rows.saturating_mul((heading.columns() * heading.parts() * size_of::<T>()) as u64)
}

fn padding(bytes: u64) -> Vec<u8> {
    vec![0; (bytes.next_multiple_of(TAR_BLOCK) - bytes) as usize]
}

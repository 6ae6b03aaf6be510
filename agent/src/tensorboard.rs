//! Scalars in TensorBoard's format: `Event` protobuf messages, each framed as a TFRecord.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use crc::{CRC_32_ISCSI, Crc};
use valuespace_gym::files::create_folder;

/// TensorBoard reads the files whose names contain `tfevents`.
const FILE: &str = "events.out.tfevents.valuespace";
static CRC32C: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);

/// The log of one TensorBoard run. It holds no wall times, so the same scalars give the same bytes.
///
/// It replaces any earlier log in its folder, but only from where the two differ. To resume, write
/// the old scalars again: a TensorBoard that is following the file sees only the new ones.
pub struct EventWriter {
    path: PathBuf,
    /// The bytes that have been flushed, and those that have not.
    flushed: u64,
    pending: Vec<u8>,
}

impl EventWriter {
    pub fn create(folder: &Path) -> Result<Self> {
        create_folder(folder)?;
        let mut writer = Self { path: folder.join(FILE), flushed: 0, pending: Vec::new() };
        // Event { file_version: 3 }
        writer.record(&field(3, b"brain.Event:2"));
        Ok(writer)
    }

    /// Nothing reaches the file until [`flush`](Self::flush).
    pub fn scalar(&mut self, tag: &str, step: u64, value: f32) {
        // Event { step: 2, summary: 5 { value: 1 { tag: 1, simple_value: 2 } } }
        let value = [&field(1, tag.as_bytes())[..], &[2 << 3 | 5], &value.to_le_bytes()].concat();
        self.record(&[vec![2 << 3], varint(step), field(5, &field(1, &value))].concat());
    }

    pub fn flush(&mut self) -> Result<()> {
        let write = || -> io::Result<()> {
            let mut options = File::options();
            options.read(true).write(true).create(true).truncate(false);
            let (mut file, mut old) = (options.open(&self.path)?, Vec::new());
            file.seek(SeekFrom::Start(self.flushed))?;
            (&file).take(self.pending.len() as u64).read_to_end(&mut old)?;
            let same = old.iter().zip(&self.pending).take_while(|(old, new)| old == new).count();
            file.set_len(self.flushed + same as u64)?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(&self.pending[same..])
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))?;
        self.flushed += std::mem::take(&mut self.pending).len() as u64;
        Ok(())
    }

    /// The length and then the event, each followed by its masked checksum.
    fn record(&mut self, event: &[u8]) {
        for part in [&(event.len() as u64).to_le_bytes()[..], event] {
            let masked = CRC32C.checksum(part).rotate_right(15).wrapping_add(0xa282_ead8);
            self.pending.extend(part.iter().chain(&masked.to_le_bytes()));
        }
    }
}

/// A protobuf field that holds a string or a message.
fn field(number: u8, bytes: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2][..], &varint(bytes.len() as u64), bytes].concat()
}

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_log_is_the_same_whatever_was_there_and_however_often_it_is_flushed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE);
        let log = |flush_every: u64| {
            let mut writer = EventWriter::create(folder.path()).unwrap();
            for step in 1..=6 {
                writer.scalar("loss", 100 * step, 0.5);
                if step % flush_every == 0 {
                    writer.flush().unwrap();
                }
            }
            fs::read(&path).unwrap()
        };
        let whole = log(6);
        let (torn, longer, other) = (whole[..70].to_vec(), whole.repeat(2), vec![7; 100]);
        for (old, flush_every) in [(torn, 6), (longer, 6), (other, 2), (whole.clone(), 1)] {
            fs::write(&path, old).unwrap();
            assert_eq!(log(flush_every), whole);
        }
    }
}

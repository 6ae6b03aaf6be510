//! Saved state behind a name, a version and a checksum, so that the wrong bytes are never decoded.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files::FileKind;

/// The layout is the name, a little-endian `u32` version, postcard data and a CRC-32 of all that.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub name: &'static str,
    pub version: u32,
}

impl Format {
    pub fn seal(self, value: &impl Serialize) -> Result<Vec<u8>> {
        let header = [self.name.as_bytes(), &self.version.to_le_bytes()].concat();
        let mut bytes = postcard::to_extend(value, header)?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// For a format that also reads earlier versions: itself, at the version that `bytes` have.
    pub fn as_in(self, bytes: &[u8]) -> Self {
        let stated = bytes.get(self.name.len()..).and_then(<[u8]>::first_chunk);
        let stated = stated.map_or(self.version, |&version| u32::from_le_bytes(version));
        Self { version: stated.clamp(1, self.version), ..self }
    }

    /// For saving: a file of this format may replace one of any of its versions.
    pub fn kind(self) -> FileKind<'static> {
        // The mark is the high bytes of the version.
        FileKind { name: self.name, extension: None, opening: self.name.as_bytes(), mark: &[0; 3] }
    }

    pub fn open<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T> {
        let Self { name, version: expected } = self;
        let damaged = || format!("the {name} is damaged");
        ensure!(bytes.starts_with(name.as_bytes()), "this is not a {name}");
        let (sealed, checksum) = bytes.split_last_chunk().with_context(damaged)?;
        ensure!(crc32fast::hash(sealed).to_le_bytes() == *checksum, damaged());
        let (version, data) =
            sealed.get(name.len()..).and_then(<[u8]>::split_first_chunk).with_context(damaged)?;
        let version = u32::from_le_bytes(*version);
        ensure!(
            version == expected,
            "the {name} has version {version}, but this program reads version {expected}"
        );
        postcard::from_bytes(data).with_context(damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_damaged_byte_cut_and_other_version_is_refused() {
        let format = Format { name: "note", version: 1 };
        let bytes = format.seal(&vec![1.5f32, 2.5]).unwrap();
        assert_eq!(format.open::<Vec<f32>>(&bytes).unwrap(), [1.5, 2.5]);
        for index in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[index] ^= 4;
            assert!(format.open::<Vec<f32>>(&damaged).is_err());
            assert!(format.open::<Vec<f32>>(&bytes[..index]).is_err());
        }
        let error = Format { version: 2, ..format }.open::<Vec<f32>>(&bytes).unwrap_err();
        assert!(error.to_string().contains("has version 1"));
    }
}

//! The formats, and how a file's name or first bytes tell them apart.

use std::fmt::{self, Display};
use std::path::Path;

/// A way to keep arrays in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Matrix Market: `.mtx` or `.mm`.
    MatrixMarket,
    /// One NumPy array: `.npy`.
    Npy,
    /// Named NumPy arrays in a zip archive: `.npz`.
    Npz,
    /// A table with commas, or on reading also semicolons or bars: `.csv`.
    Csv,
    /// A table with tabs: `.tsv`.
    Tsv,
    /// A table with spaces: `.txt` or `.dat`.
    Text,
}

impl Format {
    /// The format that the extension names, in any letter case and before any `.gz`.
    ///
    /// ```
    /// # use orthant::io::Format;
    /// assert_eq!(Format::from_path("west.MTX.gz"), Some(Format::MatrixMarket));
    /// assert_eq!(Format::from_path("west.xlsx"), None);
    /// ```
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        Some(match extension(path.as_ref())?.as_str() {
            "mtx" | "mm" => Self::MatrixMarket,
            "npy" => Self::Npy,
            "npz" => Self::Npz,
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "txt" | "dat" => Self::Text,
            _ => return None,
        })
    }

    /// The binary format that starts with these bytes.
    pub(super) fn from_magic(start: &[u8]) -> Option<Self> {
        match start {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Some(Self::Npy),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Npz),
            _ => None,
        }
    }
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::MatrixMarket => "Matrix Market",
            Self::Npy => "NumPy .npy",
            Self::Npz => "NumPy .npz",
            Self::Csv => "CSV",
            Self::Tsv => "TSV",
            Self::Text => "text",
        })
    }
}

pub(super) fn names_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// The extension before any `.gz`, in lower case.
pub(super) fn extension(path: &Path) -> Option<String> {
    let name = if names_gzip(path) { Path::new(path.file_stem()?) } else { path };
    Some(name.extension()?.to_string_lossy().to_ascii_lowercase())
}

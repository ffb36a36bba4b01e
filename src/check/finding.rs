//! From what a check has seen to the error that the user gets.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use orthant_core::call::Reduce;
use orthant_core::{Call, Dtype, Error, Incident, Result, Scalar, c64, fail, with_scalar};

use super::case::{Arrays, Case};
use crate::fusion::Tree;
use crate::gate::{Context, shortest, site};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// The arithmetic leads to NaN or an infinity.
    Made,
    /// This engine gives one, and another does not.
    Spoilt,
    /// The engines differ in some other way.
    Differs,
    /// The engine has returned an error.
    Engine,
}

/// An entry of a batch.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    at: [usize; 3],
    is_batch: bool,
}

impl Place {
    pub(super) fn new(at: [usize; 3], items: usize) -> Self {
        Self { at, is_batch: items > 1 }
    }

    /// The entry that has `n` before it, going down the columns of each item in turn.
    pub(super) fn nth(n: usize, [items, rows, cols]: [usize; 3]) -> Self {
        Self::new([n / (rows * cols), n % rows, n / rows % cols], items)
    }

    /// The first entry at which `mask` is true.
    pub(super) fn first(mask: Tree<'_>) -> Result<Option<Self>> {
        let dims = mask.dims();
        if !mask.clone().any()? {
            return Ok(None);
        }
        let flat = mask.reshape([1, dims.iter().product(), 1]);
        Ok(Some(Self::nth(flat.per_item(Reduce::ArgMax).read()?, dims)))
    }

    /// This entry of `x`, which may repeat along any dimension.
    pub(super) fn of(self, x: Tree<'_>) -> Result<c64> {
        x.with_value(|x| {
            let [item, row, col] = [0, 1, 2].map(|i| self.at[i].min(x.dims()[i] - 1));
            let entry = x.item_range(item..item + 1).block(row..row + 1, col..col + 1);
            entry.lazy().cast(Dtype::C64).read()
        })
    }

    /// The same as text, in the precision of `x`.
    pub(super) fn show(self, x: Tree<'_>) -> Result<String> {
        let (dtype, z) = (x.dtype(), self.of(x)?);
        Ok(with_scalar!(dtype, T => shortest(T::from_parts(z.re, z.im)), z.re.to_string()))
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [item, row, col] = self.at;
        write!(f, "({row}, {col})")?;
        if self.is_batch { write!(f, " of item {item}") } else { Ok(()) }
    }
}

pub(crate) struct Finding {
    pub(super) kind: Kind,
    pub(super) place: Place,
    pub(super) value: c64,
    pub(super) step: Option<String>,
    pub(crate) detail: String,
}

impl Finding {
    pub(crate) fn into_error(self, call: &Call<'_>, cx: &Context) -> Error {
        let (site, mut incident) = (site::current(), Incident::default());
        incident.op = site.map_or(call.name(), |site| site.operation);
        incident.location = site.map(|site| site.location);
        (incident.engine, incident.call) = (cx.name(), call.name());
        [incident.item, incident.row, incident.col] = self.place.at;
        (incident.step, incident.value, incident.detail) = (self.step, self.value, self.detail);
        match self.kind {
            Kind::Differs => fail::disagreement(incident),
            _ => fail::made_non_finite(incident),
        }
    }
}

type Save = Box<dyn FnOnce() -> Result<std::path::PathBuf>>;

/// An error that may yet be dropped, so its call is not saved before it is raised.
pub(super) struct Failure {
    error: Error,
    save: Option<Save>,
}

impl Failure {
    pub(super) fn new(error: Error) -> Self {
        Self { error, save: None }
    }

    /// `count` is that of the device's dumps so far.
    #[cfg_attr(not(feature = "io"), expect(unused_variables))]
    pub(super) fn with_dump(
        self,
        folder: &Path,
        count: &Arc<AtomicUsize>,
        cx: &Context,
        kind: Kind,
        case: Case<'_>,
        got: Option<Arrays>,
    ) -> Self {
        #[cfg(feature = "io")]
        let save: Option<Save> = {
            let dump = crate::io::dump::Dump::new(&self.error, cx, kind, case, got);
            let (folder, count) = (folder.to_owned(), count.clone());
            Some(Box::new(move || dump.save(&folder, &count)))
        };
        #[cfg(not(feature = "io"))]
        let save = None;
        Self { save, ..self }
    }

    pub(super) fn raise(self) -> Error {
        let Self { mut error, save: Some(save) } = self else { return self.error };
        match (&mut error, save()) {
            (
                Error::MadeNonFinite { incident, .. } | Error::Disagreement { incident, .. },
                saved,
            ) => match saved {
                Ok(folder) => incident.dump = Some(folder),
                Err(why) => incident.detail += &format!("; not saved: {why}"),
            },
            (Error::Vendor { detail, .. }, saved) => match saved {
                Ok(folder) => *detail = format!("{detail}; saved in {}", folder.display()).into(),
                Err(why) => *detail = format!("{detail}; not saved: {why}").into(),
            },
            (_, saved) => tracing::warn!(?saved, "dumping a call that has failed"),
        }
        error
    }
}

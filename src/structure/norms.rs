//! The trees behind the norms of a structured matrix. For a band, each is as large as the band.

use orthant_core::call::Reduce;
use orthant_core::{Layout, Scheme};

use super::stored::{Stored, positions, reach};
use crate::fusion::Tree;

impl<'a> Stored<'a> {
    /// An array whose columns hold the entries of the matrix's columns, or else of its rows, and zeros.
    fn lines(self, of_rows: bool) -> Tree<'a> {
        let (Scheme { rows, cols, layout, .. }, [lower, upper]) = (self.scheme, reach(self.scheme));
        let turned = of_rows && !self.scheme.is_mirrored();
        match layout {
            Layout::Full | Layout::Packed if turned => self.dense().t(),
            Layout::Full | Layout::Packed => self.dense(),
            Layout::Band if turned => {
                let (j, i) = positions(Scheme::band(rows.min(cols + lower), upper, lower));
                self.entry(i, j)
            }
            Layout::Band if self.scheme.is_mirrored() => {
                let (i, j) = positions(Scheme::band(cols, lower, upper));
                self.entry(i, j)
            }
            Layout::Band => self.data.lazy(),
        }
    }

    pub(super) fn norm_1(self) -> Tree<'a> {
        self.lines(false).norm_1()
    }

    pub(super) fn norm_inf(self) -> Tree<'a> {
        self.lines(true).norm_1()
    }

    pub(super) fn norm_max(self) -> Tree<'a> {
        let entries =
            if self.scheme.layout == Layout::Full { self.dense() } else { self.data.lazy() };
        entries.abs().largest()
    }

    pub(super) fn frobenius(self) -> Tree<'a> {
        let is_whole = self.scheme.layout != Layout::Full && !self.scheme.is_mirrored();
        if is_whole { self.data.lazy() } else { self.lines(false) }.per_item(Reduce::Norm)
    }
}

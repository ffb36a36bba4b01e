//! What the exponents of a pencil's entries alone say about its eigenvalues and its best scaling.
//!
//! A transversal takes one entry from each row and column. The heaviest one of `max(|A|, 2^level·|B|)`
//! is the leading term of `det(A − λ·B)` for `|λ| = 2^level`. So its entries from `B` count the values
//! below that size, and scaling all its entries to one shows the pencil as those of that size see it.

/// No eigenvalue beyond this exponent comes near the range of a type.
const FARTHEST: i32 = 4096;

/// The binary exponents of the entries of `A` and `B`, by columns, with −∞ for zero.
pub(super) struct Sizes {
    pub(super) order: usize,
    pub(super) exponents: [Vec<f64>; 2],
}

/// A heaviest transversal, with its proof: `size(i, j) ≤ outer[i] + inner[j]`, and equality on it.
struct Transversal {
    outer: Vec<f64>,
    inner: Vec<f64>,
    /// The `i` that goes with each `j`.
    partners: Vec<Option<usize>>,
}

impl Sizes {
    fn at(&self, level: f64, row: usize, col: usize) -> [f64; 2] {
        let ([a, b], place) = (&self.exponents, col * self.order + row);
        [a[place], b[place] + level]
    }

    fn larger(&self, level: f64, row: usize, col: usize) -> f64 {
        let [a, b] = self.at(level, row, col);
        a.max(b)
    }

    /// How many eigenvalues have an exponent of at most `level`, if no terms cancel.
    fn count(&self, level: i32) -> Option<usize> {
        // The half prevents ties between the two matrices.
        let level = f64::from(level) + 0.5;
        let best = Transversal::new(self.order, |col, row| self.larger(level, row, col))?;
        let taken = best.partners.iter().flatten().enumerate();
        Some(taken.map(|(row, &col)| self.at(level, row, col)).filter(|[a, b]| b > a).count())
    }

    /// The first level in `low..=high` up to which there are `wanted` eigenvalues, as there are at `high`.
    fn first_with(&self, wanted: usize, mut low: i32, mut high: i32) -> Option<i32> {
        while low < high {
            let middle = (low + high).div_euclid(2);
            if self.count(middle)? >= wanted { high = middle } else { low = middle + 1 }
        }
        Some(high)
    }

    /// Ascending levels, at least one, such that each eigenvalue's exponent lies within `reach` of
    /// one. `None` if the zeros alone make the pencil singular.
    pub(super) fn levels(&self, reach: i32) -> Option<Vec<f64>> {
        let (mut levels, mut end) = (Vec::new(), -FARTHEST);
        let (mut covered, all) = (self.count(end)?, self.count(FARTHEST)?);
        while covered < all {
            // In a graded pencil the next value is seldom far.
            let near = end + 4 * reach;
            let high = if self.count(near)? > covered { near } else { FARTHEST };
            let first = self.first_with(covered + 1, end, high)?;
            end = first + 2 * reach;
            covered = self.count(end)?;
            levels.push(f64::from((first + self.first_with(covered, first, end)?).div_euclid(2)));
        }
        if levels.is_empty() {
            let largest = |x: &Vec<f64>| x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let level = largest(&self.exponents[0]) - largest(&self.exponents[1]);
            levels.push(if level.is_finite() { level } else { 0.0 });
        }
        Some(levels)
    }

    /// Shifts of the rows and of the columns, after which a whole transversal is near one and no entry
    /// is far above. Many would do. Scaling the rows first undoes a scaling of the rows, and likewise
    /// the columns; the mean of the two keeps symmetry. The one that leaves the least norm is taken.
    pub(super) fn shifts(&self, level: f64) -> Option<[Vec<f64>; 2]> {
        let n = self.order;
        let by_rows = Transversal::new(n, |row, col| self.larger(level, row, col))?;
        let by_cols = Transversal::new(n, |col, row| self.larger(level, row, col))?;
        let mixes = [0.5, 0.0, 1.0].map(|share| {
            let mix = |x: &[f64], y: &[f64]| -> Vec<f64> {
                x.iter().zip(y).map(|(x, y)| -(x + share * (y - x))).collect()
            };
            let (rows, cols) =
                (mix(&by_rows.outer, &by_cols.inner), mix(&by_rows.inner, &by_cols.outer));
            let square = |i, j| (2.0 * (self.larger(level, i, j) + rows[i] + cols[j])).exp2();
            let norm: f64 = (0..n * n).map(|place| square(place % n, place / n)).sum();
            (norm, [rows, cols])
        });
        let (_, best) = mixes.into_iter().min_by(|x, y| x.0.total_cmp(&y.0))?;
        Some(best.map(|shifts| shifts.into_iter().map(f64::ceil).collect()))
    }
}

impl Transversal {
    /// By the Hungarian method. `None` if each transversal holds a −∞.
    fn new(n: usize, size: impl Fn(usize, usize) -> f64) -> Option<Self> {
        let largest = |line: &dyn Fn(usize) -> f64| {
            (0..n).map(line).reduce(f64::max).filter(|size| size.is_finite())
        };
        let outer: Vec<f64> = (0..n).map(|i| largest(&|j| size(i, j))).collect::<Option<_>>()?;
        let inner = (0..n).map(|j| largest(&|i| size(i, j) - outer[i])).collect::<Option<_>>()?;
        let mut best = Self { outer, inner, partners: vec![None; n] };
        (0..n).try_for_each(|start| best.extend(start, &size)).map(|()| best)
    }

    /// Finds `start` a partner, along the path of exchanges that loses least.
    fn extend(&mut self, start: usize, size: &impl Fn(usize, usize) -> f64) -> Option<()> {
        let n = self.inner.len();
        let (mut losses, mut before) = (vec![f64::INFINITY; n], vec![None; n]);
        let (mut open, mut closed): (Vec<usize>, Vec<usize>) = ((0..n).collect(), Vec::new());
        let (mut i, mut loss) = (start, 0.0);
        let end = loop {
            for &j in &open {
                let through = loss + self.outer[i] + self.inner[j] - size(i, j);
                if through < losses[j] {
                    (losses[j], before[j]) = (through, closed.last().copied());
                }
            }
            // Exponents tie often, and taking a free place first then ends the search early.
            let key = |k: usize| (losses[open[k]], self.partners[open[k]].is_some());
            let next = (1..open.len()).fold(0, |best, k| if key(k) < key(best) { k } else { best });
            let j = open.swap_remove(next);
            loss = Some(losses[j]).filter(|loss| loss.is_finite())?;
            let Some(partner) = self.partners[j] else { break j };
            closed.push(j);
            i = partner;
        };
        self.outer[start] -= loss;
        for j in closed {
            self.inner[j] += loss - losses[j];
            self.outer[self.partners[j]?] -= loss - losses[j];
        }
        for j in std::iter::successors(Some(end), |&j| before[j]) {
            self.partners[j] = before[j].map_or(Some(start), |earlier| self.partners[earlier]);
        }
        Some(())
    }
}

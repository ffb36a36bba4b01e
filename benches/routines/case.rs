//! The inputs of a case, and the run that compares its two sides.

use std::cell::Cell;
use std::error::Error;

use orthant::kind::Kind;
use orthant::prelude::*;
use orthant::{Array, Ref};

use crate::peer::{Peer, Room};
use crate::timing::Timer;

/// Far above the rounding of these problems, and far below a wrong result.
const TOLERANCE: f64 = 1e-6;

/// The best seconds of Orthant and of the peer.
pub type Times = Result<[f64; 2], Box<dyn Error>>;

/// Each case's name, and what runs it at a given order.
pub type Table = &'static [(&'static str, fn(&mut Case, usize) -> Times)];

type Change<'a, K> = &'a mut dyn FnMut(&mut Array<f64, Cpu, K>) -> Result<()>;

pub struct Case {
    pub peer: Peer,
    /// The diagonals on each side of a band.
    pub width: usize,
    cpu: Cpu,
    seed: Cell<u64>,
    timer: Timer,
}

pub fn flat<K: Kind>(a: &Ref<f64, Cpu, K>) -> &[f64] {
    a.as_slice().expect("the array is packed")
}

pub fn entries<K: Kind>(a: &Ref<f64, Cpu, K>) -> Result<Vec<f64>> {
    Ok(flat(&a.try_clone()?).to_vec())
}

/// The magnitudes of every `step`th entry: of a diagonal, or of a vector whose sign is free.
pub fn sizes(entries: &[f64], step: usize) -> Vec<f64> {
    entries.iter().step_by(step).map(|x| x.abs()).collect()
}

impl Case {
    pub fn new(cpu: Cpu, width: usize, timer: Timer) -> Self {
        Self { peer: Peer::default(), width, cpu, seed: Cell::new(1), timer }
    }

    /// Normal entries, other ones each time.
    pub fn matrix(&self, rows: usize, cols: usize) -> Result<Matrix<f64>> {
        let mut a = self.cpu.zeros(rows, cols)?.try_clone()?;
        a.fill_normal(self.seed.replace(self.seed.get() + 1))?;
        Ok(a)
    }

    pub fn vector(&self, len: usize) -> Result<Vector<f64>> {
        self.matrix(len, 1)?.col(0).try_clone()
    }

    pub fn symmetric(&self, n: usize) -> Result<Matrix<f64>> {
        let a = self.matrix(n, n)?;
        (&a + a.t()).eval()
    }

    /// Positive definite, and so well conditioned that its triangles are too.
    pub fn definite(&self, n: usize) -> Result<Matrix<f64>> {
        let mut a = self.symmetric(n)?;
        a.diag_mut().add_assign(8.0 * (n as f64).sqrt())?;
        Ok(a)
    }

    /// Positive semidefinite.
    pub fn half_rank(&self, n: usize) -> Result<Matrix<f64>> {
        let a = self.matrix(n, n / 2)?;
        (&a * a.t()).eval()
    }

    /// Times `run` on `state` beside the peer. After one run of each, `answers` gives both sides'.
    pub fn compare<S>(
        &mut self,
        mut state: S,
        mut run: impl FnMut(&mut S) -> Result<()>,
        answers: impl FnOnce(&S, &mut Peer) -> Result<[Vec<f64>; 2]>,
    ) -> Times {
        let first = [
            self.timer.time(&mut || run(&mut state), 1)?,
            self.timer.time(&mut || self.run_peer(), 1)?,
        ];
        require_agreement(answers(&state, &mut self.peer)?)?;
        Ok(self.timer.alternate([&mut || run(&mut state), &mut || self.run_peer()], first)?)
    }

    fn run_peer(&self) -> Result<()> {
        self.peer.run();
        Ok(())
    }

    /// For work that returns its result.
    pub fn returning<R>(
        &mut self,
        run: impl Fn() -> Result<R>,
        answers: impl FnOnce(&R, &mut Peer) -> Result<[Vec<f64>; 2]>,
    ) -> Times {
        let keep = |last: &mut Option<R>| {
            *last = None;
            run().map(|result| *last = Some(result))
        };
        self.compare(None, keep, |last, peer| answers(last.as_ref().expect("it has run"), peer))
    }

    /// For work that returns what the peer leaves in `theirs`.
    pub fn array<K: Kind>(
        &mut self,
        theirs: Room,
        run: &dyn Fn() -> Result<Array<f64, Cpu, K>>,
    ) -> Times {
        self.returning(run, |ours, _| Ok([entries(ours)?, theirs.entries()]))
    }

    /// As [`array`](Self::array), for one number.
    pub fn number(&mut self, theirs: Room, run: &dyn Fn() -> Result<f64>) -> Times {
        self.returning(run, |&ours, _| Ok([vec![ours], theirs.entries()]))
    }

    /// For work that does to `ours` what the peer does to `theirs`.
    pub fn in_place<K: Kind>(
        &mut self,
        ours: Array<f64, Cpu, K>,
        theirs: Room,
        run: Change<'_, K>,
    ) -> Times {
        self.compare(ours, run, |ours, _| Ok([entries(ours)?, theirs.entries()]))
    }
}

fn require_agreement([ours, theirs]: [Vec<f64>; 2]) -> Result<(), Box<dyn Error>> {
    let [ours, theirs] = [&ours, &theirs].map(|x| VectorView::from_slice(x));
    let difference = (ours - theirs).norm()? / theirs.norm()?;
    if difference <= TOLERANCE {
        Ok(())
    } else {
        Err(format!("the answers differ by {difference:e}"))?
    }
}

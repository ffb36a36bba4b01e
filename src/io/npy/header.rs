//! The header of a `.npy` file: a Python dictionary of three fixed keys.

use std::io::Read;

use orthant_core::{Dtype, Operand};

use crate::gate::checked_bytes;
use crate::io::Format;
use crate::io::fault::{Fault, Parsed, quoted};

/// The header of a plain array takes about a hundred bytes. NumPy refuses more than 10 000.
const LONGEST: u64 = 1 << 16;

#[derive(Debug)]
pub(in crate::io) struct Header {
    /// NumPy's name for the type, such as `<f8`.
    pub(in crate::io) descr: String,
    pub(in crate::io) shape: Vec<usize>,
    pub(in crate::io) data_start: u64,
    /// `b`, `i`, `u`, `f` or `c`.
    pub(super) class: u8,
    /// Bytes in an entry.
    pub(in crate::io) size: usize,
    /// Whether the byte order is not this machine's.
    pub(super) swapped: bool,
    pub(in crate::io) fortran: bool,
}

impl Header {
    /// Reads the header of a file of `len` bytes, and checks that the array fills the rest.
    pub(in crate::io) fn read(from: &mut dyn Read, len: u64) -> Parsed<Self> {
        let mut start = [0; 8];
        from.read_exact(&mut start)?;
        if Format::from_magic(&start) != Some(Format::Npy) {
            return Err(Fault::new("it does not start as a NumPy .npy file does"));
        }
        let width = match start[6] {
            1 => 2,
            2 | 3 => 4,
            version => return Err(Fault::new(format!("version {version} of .npy is unknown"))),
        };
        let mut count = [0; 8];
        from.read_exact(&mut count[..width])?;
        let count = u64::from_le_bytes(count);
        if count > LONGEST {
            return Err(Fault::new(format!(
                "the header claims {count} bytes; {LONGEST} is the most"
            )));
        }
        let mut text = vec![0; count as usize];
        from.read_exact(&mut text)?;
        let header = Self::parse(&text, 8 + width as u64 + count)?;
        let size = header.size as u128;
        let claimed = header.shape.iter().fold(size, |bytes, &n| bytes.saturating_mul(n as u128));
        let held = len.saturating_sub(header.data_start);
        if claimed != held.into() {
            return Err(Fault::new(format!(
                "the header's shape {:?} needs {claimed} bytes of data, but the file holds {held}",
                header.shape
            )));
        }
        // An empty array can claim any other dimensions.
        let reach = header.shape.iter().fold(1, |len: usize, &n| len.saturating_mul(n.max(1)));
        checked_bytes(header.dtype(), [reach, 1, 1])?;
        Ok(header)
    }

    fn parse(text: &[u8], data_start: u64) -> Parsed<Self> {
        let mut tokens = Tokens(text);
        let (descr, fortran, shape) = tokens.dictionary().ok_or_else(|| {
            Fault::new(if tokens.0.starts_with(b"[") {
                "structured arrays are not read; save a plain array of numbers".into()
            } else {
                format!("the header is malformed at {}", quoted(tokens.0.trim_ascii()))
            })
        })?;
        let (big, code) = match descr {
            [b'>', code @ ..] => (true, code),
            [b'<', code @ ..] => (false, code),
            [b'=' | b'|', code @ ..] | code => (cfg!(target_endian = "big"), code),
        };
        let (class, size) = match *code {
            [class @ b'b', size @ b'1']
            | [class @ (b'i' | b'u'), size @ (b'1' | b'2' | b'4' | b'8')]
            | [class @ b'f', size @ (b'2' | b'4' | b'8')]
            | [class @ b'c', size @ b'8'] => (class, usize::from(size - b'0')),
            [b'c', b'1', b'6'] => (b'c', 16),
            _ => {
                return Err(Fault::new(format!(
                    "the type {} is not read; save booleans, integers, or floats of up to 64 bits",
                    quoted(descr)
                )));
            }
        };
        let (descr, swapped) =
            (String::from_utf8_lossy(descr).into(), big != cfg!(target_endian = "big"));
        Ok(Self { descr, shape, data_start, class, size, swapped, fortran })
    }

    /// The scalar type that suits the entries.
    pub(in crate::io) fn dtype(&self) -> Dtype {
        match (self.class, self.size) {
            (b'f', 2 | 4) => Dtype::F32,
            (b'c', 8) => Dtype::C32,
            (b'c', _) => Dtype::C64,
            _ => Dtype::F64,
        }
    }

    /// Whether the file's bytes are those of `dtype` in memory.
    pub(in crate::io) fn stores(&self, dtype: Dtype) -> bool {
        let float = matches!(self.class, b'f' | b'c');
        float && !self.swapped && self.dtype() == dtype && self.size == dtype.size()
    }

    /// Entries at `data` that lie in the file's order.
    pub(in crate::io) fn operand(
        &self,
        data: *const u8,
        dtype: Dtype,
        dims: [usize; 3],
    ) -> Operand {
        let ([items, rows, cols], data) = (dims, data.cast_mut());
        if !self.fortran {
            return Operand::packed(data, dtype, items, cols, rows).t();
        }
        let (row_stride, col_stride) = (items.max(1) as isize, (items * rows).max(1) as isize);
        let packed = Operand::packed(data, dtype, items, rows, cols);
        if items == 1 {
            packed
        } else {
            Operand { item_stride: 1, row_stride, col_stride, ..packed }
        }
    }
}

/// The text that is left. Nothing nests, so no input can deepen the stack.
struct Tokens<'a>(&'a [u8]);

impl<'a> Tokens<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.strip_prefix(token.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    fn require(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn run(&mut self, within: impl Fn(u8) -> bool) -> &'a [u8] {
        let run;
        (run, self.0) = self.0.split_at(self.0.iter().take_while(|&&byte| within(byte)).count());
        run
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        let quote = ["'", "\""].into_iter().find(|quote| self.eat(quote))?;
        let text = self.run(|byte| byte != quote.as_bytes()[0]);
        self.require(quote).map(|()| text)
    }

    fn tuple(&mut self) -> Option<Vec<usize>> {
        self.require("(")?;
        let mut shape = Vec::new();
        while !self.eat(")") {
            shape.push(str::from_utf8(self.run(|byte| byte.is_ascii_digit())).ok()?.parse().ok()?);
            // Python 2 marked its long integers.
            self.eat("L");
            if !self.eat(",") {
                return self.require(")").map(|()| shape);
            }
        }
        Some(shape)
    }

    fn dictionary(&mut self) -> Option<(&'a [u8], bool, Vec<usize>)> {
        let (mut descr, mut fortran, mut shape) = (None, None, None);
        self.require("{")?;
        while !self.eat("}") {
            let key = self.string()?;
            self.require(":")?;
            match key {
                b"descr" => descr = Some(self.string()?),
                b"fortran_order" if self.eat("True") => fortran = Some(true),
                b"fortran_order" if self.eat("False") => fortran = Some(false),
                b"shape" => shape = Some(self.tuple()?),
                _ => return None,
            }
            self.eat(",");
        }
        Some((descr?, fortran?, shape?))
    }
}

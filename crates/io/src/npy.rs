//! NumPy's `.npy` files, memory-mapped.

use std::ops::Range;

use memmap2::Mmap;
use ndarray::{ArrayViewD, Axis, IxDyn, ShapeBuilder};
use ndarray_npy::npy::header::Header;

use crate::error::refuse;
use crate::{Array, Cause, Number, NumberType, Remedy, memory};

/// The bytes that every `.npy` file starts with.
pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// What the header of a `.npy` file says.
pub(crate) struct Layout {
    /// Where the values lie in the file, in bytes.
    pub data: Range<usize>,
    pub shape: Vec<usize>,
    is_fortran: bool,
    /// Whether the file's byte order differs from the machine's.
    pub is_swapped: bool,
    /// NumPy's code without the byte order, such as `f4`.
    pub code: String,
    pub number_type: NumberType,
}

impl Layout {
    pub fn parse(bytes: &[u8]) -> Result<Self, Cause> {
        // A long or deeply nested header would keep the parser busy for a very long time.
        let text = bytes.get(8..).unwrap_or_default().split(|&byte| byte == b'}').next().unwrap_or_default();
        let claimed = bytes.get(8..12).filter(|_| bytes[6] > 1).map_or(0, bytemuck::pod_read_unaligned::<u32>);
        let brackets = text.iter().skip(4).filter(|byte| b"[({".contains(byte)).count();
        if text.len() > 1000 || claimed > 1 << 16 || brackets > 2 {
            refuse!("holds records or has a damaged header; a plain array of numbers is needed");
        }
        let mut rest = bytes;
        let header = Header::from_reader(&mut rest).map_err(Cause::damaged)?;
        let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
        let code = descriptor.trim_start_matches(['<', '>', '|', '=']);
        let (number_type, size) = match code {
            "u1" | "b1" => (NumberType::U8, 1),
            "i1" => (NumberType::I16, 1),
            "u2" => (NumberType::U16, 2),
            "i2" => (NumberType::I16, 2),
            "f2" => (NumberType::F32, 2),
            "f4" => (NumberType::F32, 4),
            "u4" | "i4" => (NumberType::F64, 4),
            "u8" | "i8" | "f8" => (NumberType::F64, 8),
            _ => refuse!("holds values of type '{descriptor}'; integers or real numbers are needed"),
        };
        let start = bytes.len() - rest.len();
        let needed = memory::product(&header.shape).saturating_mul(size);
        if needed > rest.len() as u64 {
            return Err(Cause::damaged(format!(
                "shape {:?} needs {needed} bytes, but there are {}",
                header.shape,
                rest.len()
            )));
        }

        let is_swapped = descriptor.starts_with(if cfg!(target_endian = "little") { '>' } else { '<' });
        let code = code.into();
        let is_fortran = header.layout.is_fortran();
        let data = start..start + needed as usize;
        Ok(Self { data, shape: header.shape, is_fortran, is_swapped, code, number_type })
    }
}

/// An open `.npy` file.
pub(crate) struct Npy {
    bytes: Mmap,
    pub layout: Layout,
}

impl Npy {
    pub fn open(bytes: Mmap) -> Result<Self, Cause> {
        let layout = Layout::parse(&bytes)?;
        if layout.data.is_empty() {
            refuse!("the array is empty: its shape is {:?}", layout.shape);
        }
        Ok(Self { layout, bytes })
    }

    /// Reads a part of the array, given along the first few axes. The part is a view of the file where the type allows.
    pub fn read(&self, part: &[Range<usize>]) -> Result<Array<'_>, Cause> {
        match self.layout.code.as_str() {
            "u1" | "b1" => self.native::<u8>(part),
            "u2" => self.native::<u16>(part),
            "i2" => self.native::<i16>(part),
            "f4" => self.native::<f32>(part),
            "f8" => self.native::<f64>(part),
            "i1" => self.converted(part, |value: i8| i16::from(value)),
            "f2" => self.converted(part, |bits: u16| half::f16::from_bits(bits).to_f32()),
            "u4" => self.converted(part, |value: u32| f64::from(value)),
            "i4" => self.converted(part, |value: i32| f64::from(value)),
            "u8" => self.converted(part, |value: u64| value as f64),
            _ => self.converted(part, |value: i64| value as f64),
        }
    }

    fn view<T: bytemuck::Pod>(&self, part: &[Range<usize>]) -> Result<ArrayViewD<'_, T>, Cause> {
        let values = bytemuck::try_cast_slice(&self.bytes[self.layout.data.clone()])
            .map_err(|_| Cause::damaged("unaligned data"))?;
        let whole = ArrayViewD::from_shape(IxDyn(&self.layout.shape).set_f(self.layout.is_fortran), values)
            .map_err(Cause::damaged)?;
        Ok(part
            .iter()
            .enumerate()
            .fold(whole, |view, (axis, range)| view.slice_axis_move(Axis(axis), range.clone().into())))
    }

    fn native<T: Number>(&self, part: &[Range<usize>]) -> Result<Array<'_>, Cause> {
        if self.layout.is_swapped {
            self.converted(part, |value: T| value)
        } else {
            Ok(T::wrap(self.view(part)?.into()))
        }
    }

    fn converted<S: bytemuck::Pod, T: Number>(
        &self,
        part: &[Range<usize>],
        convert: impl Fn(S) -> T,
    ) -> Result<Array<'_>, Cause> {
        let view = self.view::<S>(part)?;
        memory::ensure(
            memory::product(&[view.len(), size_of::<T>()]),
            Some(Remedy::Other("float32 in native byte order needs no copy")),
        )?;
        let read = |mut value: S| {
            if self.layout.is_swapped {
                bytemuck::bytes_of_mut(&mut value).reverse();
            }
            convert(value)
        };
        Ok(view.mapv(read).into())
    }
}

/// The header of an array in standard order. Its length depends only on the number of axes.
pub(crate) fn header(code: &str, shape: &[usize]) -> Vec<u8> {
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    let sizes: String = shape.iter().map(|size| format!("{size:>12},")).collect();
    let text = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({sizes}), }}");
    // Ten bytes come before the text and a newline ends it. Padding makes the values start at a multiple of 64.
    let length = (text.len() + 11).next_multiple_of(64) - 10;
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), format!("{text:<0$}\n", length - 1).as_bytes()].concat()
}

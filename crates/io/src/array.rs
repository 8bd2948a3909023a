//! Arrays whose number type is known only at run time.

use ndarray::{ArrayD, CowArray, IxDyn};

/// The types that data is held in. Any other is widened to the first of these that holds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "named after Rust's types")]
pub enum NumberType {
    U8,
    U16,
    I16,
    F32,
    F64,
}

impl NumberType {
    /// The smallest type that holds both.
    pub fn common(self, other: Self) -> Self {
        if (self.min(other), self.max(other)) == (Self::U16, Self::I16) { Self::F32 } else { self.max(other) }
    }

    /// The size of one value in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

/// An owned or borrowed array of any [`NumberType`].
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "named after Rust's types")]
pub enum Array<'a> {
    U8(CowArray<'a, u8, IxDyn>),
    U16(CowArray<'a, u16, IxDyn>),
    I16(CowArray<'a, i16, IxDyn>),
    F32(CowArray<'a, f32, IxDyn>),
    F64(CowArray<'a, f64, IxDyn>),
}

/// Evaluates an expression with an [`Array`]'s contents in their own type.
#[macro_export]
macro_rules! typed {
    ($array:expr, |$inner:ident| $body:expr) => {
        match $array {
            $crate::Array::U8($inner) => $body,
            $crate::Array::U16($inner) => $body,
            $crate::Array::I16($inner) => $body,
            $crate::Array::F32($inner) => $body,
            $crate::Array::F64($inner) => $body,
        }
    };
}

/// One of the [`NumberType`]s.
pub trait Number: bytemuck::Pod + Into<f64> + PartialEq + Send + Sync {
    /// The nearest value of this type.
    fn narrow(value: f64) -> Self;
    /// The value as f64.
    fn wide(self) -> f64 {
        self.into()
    }
    /// Hides the type.
    fn wrap(array: CowArray<'_, Self, IxDyn>) -> Array<'_>;
}

macro_rules! numbers {
    ($($type:ty => $variant:ident),*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            fn wrap(array: CowArray<'_, Self, IxDyn>) -> Array<'_> {
                Array::$variant(array)
            }
        }
    )*};
}
numbers!(u8 => U8, u16 => U16, i16 => I16, f32 => F32, f64 => F64);

impl<T: Number> From<ArrayD<T>> for Array<'_> {
    fn from(array: ArrayD<T>) -> Self {
        T::wrap(array.into())
    }
}

impl Array<'_> {
    pub(crate) fn zeros(kind: NumberType, shape: &[usize]) -> Self {
        match kind {
            NumberType::U8 => ArrayD::<u8>::zeros(shape).into(),
            NumberType::U16 => ArrayD::<u16>::zeros(shape).into(),
            NumberType::I16 => ArrayD::<i16>::zeros(shape).into(),
            NumberType::F32 => ArrayD::<f32>::zeros(shape).into(),
            NumberType::F64 => ArrayD::<f64>::zeros(shape).into(),
        }
    }

    /// The type of its values.
    pub fn number_type(&self) -> NumberType {
        match self {
            Self::U8(_) => NumberType::U8,
            Self::U16(_) => NumberType::U16,
            Self::I16(_) => NumberType::I16,
            Self::F32(_) => NumberType::F32,
            Self::F64(_) => NumberType::F64,
        }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        typed!(self, |array| array.shape())
    }

    /// A copy as f64, in standard order.
    pub fn to_f64(&self) -> ArrayD<f64> {
        typed!(self, |array| array.as_standard_layout().mapv(Into::into))
    }

    /// A view of part of one axis.
    pub fn part(&self, axis: usize, range: std::ops::Range<usize>) -> Array<'_> {
        typed!(self, |array| Number::wrap(array.slice_axis(ndarray::Axis(axis), range.into()).into()))
    }

    /// Copies `source`, converting its type, to the places from `first` on along one axis.
    pub(crate) fn paste(&mut self, axis: usize, first: usize, source: &Array) {
        let range = first..first + source.shape()[axis];
        typed!(self, |target| {
            let mut target = target.slice_axis_mut(ndarray::Axis(axis), range.into());
            typed!(source, |source| target.zip_mut_with(source, convert))
        })
    }

    pub(crate) fn with_axis(self, axis: usize) -> Self {
        typed!(self, |array| Number::wrap(array.insert_axis(ndarray::Axis(axis))))
    }
}

#[inline(always)]
fn convert<T: Number, S: Number>(target: &mut T, source: &S) {
    let is_same = std::any::TypeId::of::<T>() == std::any::TypeId::of::<S>();
    *target = if is_same { bytemuck::cast(*source) } else { T::narrow((*source).into()) };
}

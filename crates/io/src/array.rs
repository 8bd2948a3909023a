//! Arrays whose number type is known only at run time.

use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, Axis, CowArray, IxDyn};

/// The types that data is held in. Any other type is widened to the first of these that holds its values.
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
    /// The smallest type that holds the values of both types.
    pub fn common(self, other: Self) -> Self {
        if (self.min(other), self.max(other)) == (Self::U16, Self::I16) { Self::F32 } else { self.max(other) }
    }

    /// The value of full brightness in a picture of this type.
    pub fn white(self) -> f64 {
        match self {
            Self::U8 => u8::MAX.into(),
            Self::U16 => u16::MAX.into(),
            _ => 1.0,
        }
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
    /// Wraps an array of this type as an [`Array`].
    fn wrap(array: CowArray<'_, Self, IxDyn>) -> Array<'_>;
    /// A view of the array, if it has this type.
    fn view<'a>(array: &'a Array) -> Option<ArrayViewD<'a, Self>>;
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

            fn view<'a>(array: &'a Array) -> Option<ArrayViewD<'a, Self>> {
                if let Array::$variant(values) = array { Some(values.view()) } else { None }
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
    /// An array from values in standard order, of which there must be as many as the shape says.
    pub(crate) fn from_values<T: Number>(shape: &[usize], values: Vec<T>) -> Self {
        ArrayD::from_shape_vec(shape, values).expect("the values fill the shape").into()
    }

    pub(crate) fn zeros(kind: NumberType, shape: &[usize]) -> Self {
        match kind {
            NumberType::U8 => ArrayD::<u8>::zeros(shape).into(),
            NumberType::U16 => ArrayD::<u16>::zeros(shape).into(),
            NumberType::I16 => ArrayD::<i16>::zeros(shape).into(),
            NumberType::F32 => ArrayD::<f32>::zeros(shape).into(),
            NumberType::F64 => ArrayD::<f64>::zeros(shape).into(),
        }
    }

    /// The type of the array's values.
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
        self.converted()
    }

    /// A copy in another type, in standard order.
    pub(crate) fn converted<T: Number>(&self) -> ArrayD<T> {
        let values = typed!(self, |array| {
            let array = array.as_standard_layout();
            let in_order = array.as_slice().expect("an array in standard order is one slice");
            in_order.iter().map(|value| T::narrow(value.wide())).collect()
        });
        ArrayD::from_shape_vec(self.shape(), values).expect("the values fill the shape")
    }

    /// The array in the type `T`. The values are copied only if they have another type.
    pub(crate) fn as_type<T: Number>(&self) -> CowArray<'_, T, IxDyn> {
        T::view(self).map_or_else(|| self.converted().into(), Into::into)
    }

    /// A view of part of one axis.
    pub fn part(&self, axis: usize, range: std::ops::Range<usize>) -> Array<'_> {
        typed!(self, |array| Number::wrap(array.slice_axis(Axis(axis), range.into()).into()))
    }

    /// The values in standard order. The list is empty unless they are bytes.
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        if let Self::U8(values) = self { into_values(values) } else { Vec::new() }
    }

    /// Copies `source`, converting its type, to the places from `corner` on. Axes that `corner` leaves out start at 0.
    pub(crate) fn paste(&mut self, corner: &[usize], source: &Array) {
        let span = |axis: ndarray::AxisDescription| {
            let first = corner.get(axis.axis.index()).copied().unwrap_or(0);
            (first..first + source.shape()[axis.axis.index()]).into()
        };
        typed!(self, |target| copy(target.slice_each_axis_mut(span), source.as_type().view()))
    }

    /// Copies some bands of the picture `source` to the rows from `first_row` on. Each pair in `bands` is a band of
    /// `source`, and the band that it goes to.
    pub(crate) fn paste_bands(&mut self, first_row: usize, source: &Array, bands: &[(usize, usize)]) {
        let rows = first_row..first_row + source.shape()[1];
        for &(from, to) in bands {
            let band = source.part(3, from..from + 1);
            typed!(&mut *self, |target| {
                let target = target.slice_axis_mut(Axis(1), rows.clone().into()).index_axis_move(Axis(3), to);
                copy(target, band.as_type().index_axis(Axis(3), 0))
            })
        }
    }

    #[cfg(feature = "tiff")]
    pub(crate) fn with_axes_swapped<'b>(self, a: usize, b: usize) -> Array<'b> {
        typed!(self, |array| {
            let mut view = array.view();
            view.swap_axes(a, b);
            view.as_standard_layout().into_owned().into()
        })
    }

    /// The array with a new axis of length 1 at `axis`.
    pub(crate) fn with_axis(self, axis: usize) -> Self {
        typed!(self, |array| Number::wrap(array.insert_axis(Axis(axis))))
    }
}

/// An array's values in standard order, without a copy if it owns just those.
pub(crate) fn into_values<T: Number>(array: CowArray<T, IxDyn>) -> Vec<T> {
    let len = array.len();
    let owned = if array.is_standard_layout() { array.into_owned() } else { array.as_standard_layout().into_owned() };
    let (mut values, offset) = owned.into_raw_vec_and_offset();
    values.drain(..offset.unwrap_or(0));
    values.truncate(len);
    values
}

fn copy<T: Number>(mut target: ArrayViewMutD<T>, source: ArrayViewD<T>) {
    let axes = target.ndim();
    match (target.as_slice_mut(), source.as_slice()) {
        (Some(target), Some(source)) => target.copy_from_slice(source),
        // The last axis may be a few bands, so longer runs are looked for first.
        _ if axes > 2 => {
            target.outer_iter_mut().zip(source.outer_iter()).for_each(|(target, source)| copy(target, source))
        }
        _ => target.assign(&source),
    }
}

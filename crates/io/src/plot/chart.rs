//! What a chart shows.

/// What a chart shows.
#[non_exhaustive]
pub enum Marks {
    /// Points joined by a line.
    Line(Vec<(f64, f64)>),
    /// A line over whole numbers, with a ring at the one that was chosen.
    Choice(Vec<(f64, f64)>, f64),
    /// Points, each with the number of its group.
    Groups(Vec<((f64, f64), usize)>),
    /// How many of these values fall in each bin, from 0 to at least the given value.
    Histogram(Vec<f64>, f64),
}

/// One panel of a figure.
pub struct Chart {
    /// The chart's heading.
    pub title: String,
    /// The names of the horizontal and the vertical axis.
    pub axes: [String; 2],
    /// What the chart shows.
    pub marks: Marks,
}

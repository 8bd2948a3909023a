//! Small SVG charts.

use plotters::prelude::*;

use crate::Cause;
use crate::text::short;

const COLOUR: RGBColor = RGBColor(0, 114, 178);

/// What a chart shows.
pub enum Marks {
    /// Points joined by a line.
    Line(Vec<(f64, f64)>),
    /// How many of these values fall in each bin, from 0 to at least the given value.
    Histogram(Vec<f64>, f64),
}

/// One panel of a figure.
pub struct Chart {
    /// Its heading.
    pub title: String,
    /// The names of its horizontal and vertical axes.
    pub axes: [&'static str; 2],

    /// Its contents.
    pub marks: Marks,
}

/// Draws the charts side by side.
pub fn svg(charts: &[Chart]) -> Result<String, Cause> {
    let mut text = String::new();
    {
        let figure = SVGBackend::with_string(&mut text, (440 * charts.len() as u32, 320)).into_drawing_area();
        figure.fill(&WHITE).map_err(Cause::write)?;
        for (chart, area) in charts.iter().zip(figure.split_evenly((1, charts.len()))) {
            draw(chart, &area).map_err(Cause::write)?;
        }
    }
    Ok(text)
}

fn draw(
    chart: &Chart,
    area: &DrawingArea<SVGBackend, plotters::coord::Shift>,
) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
    let (points, is_bars) = match &chart.marks {
        Marks::Line(points) => (points.clone(), false),
        Marks::Histogram(values, reach) => (bins(values, *reach), true),
    };
    let span = |pick: fn(&(f64, f64)) -> f64, from_zero: bool| {
        let (low, high) =
            points.iter().map(pick).fold((f64::MAX, 0.0), |(low, high), value| (value.min(low), value.max(high)));
        let margin = if high > low { 0.05 * (high - low) } else { 0.5 * high.max(1e-3) };
        if from_zero { 0.0..high + margin } else { low - margin..high + margin }
    };
    let mut builder = ChartBuilder::on(area);
    builder.caption(&chart.title, ("sans-serif", 18)).margin(14).x_label_area_size(40).y_label_area_size(68);
    let mut plot = builder.build_cartesian_2d(span(|point| point.0, true), span(|point| point.1, is_bars))?;
    let mut mesh = plot.configure_mesh();
    mesh.x_labels(5).y_labels(6).max_light_lines(0).bold_line_style(BLACK.mix(0.08)).label_style(("sans-serif", 14));
    mesh.x_desc(chart.axes[0])
        .y_desc(chart.axes[1])
        .x_label_formatter(&|&x| short(x))
        .y_label_formatter(&|&y| short(y))
        .draw()?;
    if is_bars {
        plot.draw_series(points.windows(2).map(|bin| Rectangle::new([(bin[0].0, 0.0), bin[1]], COLOUR.filled())))?;
    } else {
        plot.draw_series(LineSeries::new(points.iter().copied(), COLOUR.filled().stroke_width(2)).point_size(2))?;
    }
    Ok(())
}

/// (upper edge, count) of each bin, after the origin.
fn bins(values: &[f64], reach: f64) -> Vec<(f64, f64)> {
    const BINS: usize = 40;
    let top = values.iter().copied().fold(reach, f64::max);
    let width = if top > 0.0 { top / BINS as f64 } else { 1.0 };
    let mut bins: Vec<(f64, f64)> = (0..=BINS).map(|bin| (bin as f64 * width, 0.0)).collect();
    values.iter().for_each(|value| bins[1 + ((value / width) as usize).min(BINS - 1)].1 += 1.0);
    bins
}

//! Small SVG charts.

use plotters::prelude::*;

use crate::Cause;

const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(60, 60, 60),
];

/// What a chart shows.
pub enum Marks {
    /// Named series of points, joined by lines.
    Lines(Vec<(String, Vec<(f64, f64)>)>),
    /// How many of these values fall in each bin, from 0 to at least the given value.
    Histogram(Vec<f64>, f64),
}

/// One panel of a figure.
pub struct Chart {
    /// Its heading.
    pub title: String,
    /// The names of its horizontal and vertical axes.
    pub axes: [&'static str; 2],
    /// Whether the horizontal axis is logarithmic.
    pub logarithmic: bool,
    /// Its contents.
    pub marks: Marks,
}

/// Draws the charts in rows of `across`.
pub fn svg(charts: &[Chart], across: usize) -> Result<String, Cause> {
    let (mut text, down) = (String::new(), charts.len().div_ceil(across));
    {
        let figure = SVGBackend::with_string(&mut text, (440 * across as u32, 320 * down as u32)).into_drawing_area();
        figure.fill(&WHITE).map_err(Cause::write)?;
        for (chart, area) in charts.iter().zip(figure.split_evenly((down, across))) {
            draw(chart, &area).map_err(Cause::write)?;
        }
    }
    Ok(text)
}

fn draw(
    chart: &Chart,
    area: &DrawingArea<SVGBackend, plotters::coord::Shift>,
) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
    let (series, is_bars) = match &chart.marks {
        Marks::Lines(series) => (series.clone(), false),
        Marks::Histogram(values, reach) => (vec![(String::new(), bins(values, *reach))], true),
    };
    let place = |&(x, y): &(f64, f64)| (if chart.logarithmic { x.max(1e-6).log10() } else { x }, y);
    let span = |pick: fn((f64, f64)) -> f64| {
        let values = series.iter().flat_map(|(_, points)| points).map(place).map(pick);
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let margin = if high > low { 0.05 * (high - low) } else { 0.5 * high.abs().max(1.0) };
        if is_bars { 0.0..high + margin } else { low - margin..high + margin }
    };
    let mut builder = ChartBuilder::on(area);
    builder.caption(&chart.title, ("sans-serif", 18)).margin(14).x_label_area_size(40).y_label_area_size(68);
    let mut plot = builder.build_cartesian_2d(span(|point| point.0), span(|point| point.1))?;
    let x_label = |&x: &f64| short(if chart.logarithmic { 10_f64.powf(x) } else { x });
    let mut mesh = plot.configure_mesh();
    mesh.x_labels(5).y_labels(6).max_light_lines(0).bold_line_style(BLACK.mix(0.08)).label_style(("sans-serif", 14));
    mesh.x_desc(chart.axes[0])
        .y_desc(chart.axes[1])
        .x_label_formatter(&x_label)
        .y_label_formatter(&|&y| short(y))
        .draw()?;
    for ((name, points), colour) in series.iter().zip(COLOURS.into_iter().cycle()) {
        if is_bars {
            plot.draw_series(points.windows(2).map(|bin| Rectangle::new([(bin[0].0, 0.0), bin[1]], colour.filled())))?;
        } else {
            let line = LineSeries::new(points.iter().map(place), colour.filled().stroke_width(2));
            let drawn = plot.draw_series(line.point_size(if points.len() < 30 { 4 } else { 0 }))?;
            drawn.label(name).legend(move |(x, y)| Circle::new((x + 8, y), 4, colour.filled()));
        }
    }
    if series.len() > 1 {
        let mut legend = plot.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperRight)
            .label_font(("sans-serif", 14))
            .background_style(WHITE.mix(0.7))
            .draw()?;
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

/// Four significant digits at most.
fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

//! Drawing charts as SVG.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Chart, Marks};
use crate::Cause;
use crate::text::short;

/// Okabe and Ito's colours, which stay apart for the colour-blind, and then five of Paul Tol's.
const COLOURS: [RGBColor; 12] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(90, 90, 90),
    RGBColor(153, 153, 51),
    RGBColor(136, 34, 85),
    RGBColor(51, 34, 136),
    RGBColor(221, 204, 119),
    RGBColor(17, 119, 51),
];
/// The colour of lines and bars.
const COLOUR: RGBColor = COLOURS[0];
/// The most groups that are numbered in a chart. More numbers would hide the points.
const MOST_NUMBERED: usize = 30;
/// The most letters of an axis's name. A longer name is cut, so that it fits beside the chart.
const LONGEST_NAME: usize = 48;

/// Draws the charts side by side.
pub fn svg(charts: &[Chart]) -> Result<String, Cause> {
    /// One chart's width in pixels.
    const WIDTH: u32 = 440;
    /// One chart's height in pixels.
    const HEIGHT: u32 = 320;
    let mut text = String::new();
    {
        let figure = SVGBackend::with_string(&mut text, (WIDTH * charts.len() as u32, HEIGHT)).into_drawing_area();
        figure.fill(&WHITE).map_err(Cause::write)?;
        for (index, chart) in (0..).zip(charts) {
            let area = figure.clone().shrink((index * WIDTH, 0), (WIDTH, HEIGHT));
            draw(chart, &area).map_err(Cause::write)?;
        }
    }
    Ok(text)
}

fn draw(
    chart: &Chart,
    area: &DrawingArea<SVGBackend, plotters::coord::Shift>,
) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
    let points = match &chart.marks {
        Marks::Line(points) | Marks::Choice(points, _) => points.clone(),
        Marks::Groups(dots) => dots.iter().map(|dot| dot.0).collect(),
        Marks::Histogram(values, reach) => bins(values, *reach),
    };
    let span = |pick: fn(&(f64, f64)) -> f64, from_zero: bool| {
        let low = points.iter().map(pick).reduce(f64::min).unwrap_or(0.0);
        let high = points.iter().map(pick).fold(low, f64::max);
        let margin = if high > low { 0.05 * (high - low) } else { 0.5 * high.abs().max(1e-3) };
        if from_zero { 0.0..high + margin } else { low - margin..high + margin }
    };
    let is_bars = matches!(chart.marks, Marks::Histogram(..));
    let is_choice = matches!(chart.marks, Marks::Choice(..));
    let across = span(|point| point.0, is_bars || matches!(chart.marks, Marks::Line(_)));
    let mut builder = ChartBuilder::on(area);
    builder.caption(&chart.title, ("sans-serif", 18)).margin(14).x_label_area_size(40).y_label_area_size(68);
    let mut plot = builder.build_cartesian_2d(across, span(|point| point.1, is_bars))?;
    let name = |name: &str| name.chars().filter(|letter| !letter.is_control()).take(LONGEST_NAME).collect::<String>();
    let mut mesh = plot.configure_mesh();
    mesh.x_labels(if is_choice { 12 } else { 6 }).y_labels(6).max_light_lines(0);
    mesh.bold_line_style(BLACK.mix(0.08)).label_style(("sans-serif", 14));
    mesh.x_desc(name(&chart.axes[0]))
        .y_desc(name(&chart.axes[1]))
        .x_label_formatter(&|&x| if is_choice && x.fract() != 0.0 { String::new() } else { short(x) })
        .y_label_formatter(&|&y| short(y))
        .draw()?;
    match &chart.marks {
        Marks::Histogram(..) => {
            plot.draw_series(points.windows(2).map(|bin| Rectangle::new([(bin[0].0, 0.0), bin[1]], COLOUR.filled())))?;
        }
        Marks::Groups(dots) => {
            let colour = |group: usize| COLOURS[group % COLOURS.len()].mix(0.7).filled();
            plot.draw_series(dots.iter().map(|&(point, group)| Circle::new(point, 2, colour(group))))?;
            let font =
                ("sans-serif", 18, FontStyle::Bold).into_text_style(area).pos(Pos::new(HPos::Center, VPos::Center));
            plot.draw_series(middles(dots).map(|(middle, _)| Circle::new(middle, 10, WHITE.mix(0.8).filled())))?;
            plot.draw_series(middles(dots).map(|(middle, group)| Text::new(group.to_string(), middle, font.clone())))?;
        }
        Marks::Line(_) | Marks::Choice(..) => {
            plot.draw_series(LineSeries::new(points.iter().copied(), COLOUR.filled().stroke_width(2)).point_size(2))?;
            let chosen = points.iter().filter(|point| matches!(chart.marks, Marks::Choice(_, at) if at == point.0));
            plot.draw_series(chosen.map(|&point| Circle::new(point, 7, COLOURS[3].stroke_width(2))))?;
        }
    }
    Ok(())
}

/// The mean of each group, if there are few enough to be numbered.
fn middles(dots: &[((f64, f64), usize)]) -> impl Iterator<Item = ((f64, f64), usize)> {
    let groups = dots.iter().map(|dot| dot.1 + 1).max().filter(|&groups| groups <= MOST_NUMBERED);
    (0..groups.unwrap_or(0)).filter_map(|group| {
        let own = dots.iter().filter(|dot| dot.1 == group);
        let (x, y, count) =
            own.fold((0.0, 0.0, 0.0), |(x, y, count), (point, _)| (x + point.0, y + point.1, count + 1.0));
        (count > 0.0).then_some(((x / count, y / count), group))
    })
}

/// The upper edge and the count of each bin of a histogram, after a first point at the origin.
fn bins(values: &[f64], reach: f64) -> Vec<(f64, f64)> {
    /// The number of bins. More show finer detail, and more of the noise in the counts.
    const BINS: usize = 40;
    let top = values.iter().copied().fold(reach, f64::max);
    let width = if top > 0.0 { top / BINS as f64 } else { 1.0 };
    let mut bins: Vec<(f64, f64)> = (0..=BINS).map(|bin| (bin as f64 * width, 0.0)).collect();
    values.iter().for_each(|value| bins[1 + ((value / width) as usize).min(BINS - 1)].1 += 1.0);
    bins
}

//! Whether a straight line may stand for a span of a border.

use super::corners::Corners;

/// A point as (column, row) in half pixels. Corners of the pixel grid have two even numbers.
pub(super) type Point = [i64; 2];

/// The straight line between a span's ends.
pub(super) struct Shortcut<'a> {
    /// The span's points, each with whether it makes a good corner.
    span: &'a [(Point, bool)],
    from: Point,
    along: [f64; 2],
    /// 1 over the squared length, or 0 for a loop.
    inverse: f64,
}

impl<'a> Shortcut<'a> {
    pub fn new(span: &'a [(Point, bool)]) -> Self {
        let [from, to] = [span[0].0, span[span.len() - 1].0];
        let along = [0, 1].map(|axis| (to[axis] - from[axis]) as f64);
        let squared = along[0] * along[0] + along[1] * along[1];
        Self { span, from, along, inverse: if squared > 0.0 { squared.recip() } else { 0.0 } }
    }

    #[inline(always)]
    fn squared_distance(&self, point: Point) -> f64 {
        let [x, y] = [0, 1].map(|axis| (point[axis] - self.from[axis]) as f64);
        let share = ((x * self.along[0] + y * self.along[1]) * self.inverse).clamp(0.0, 1.0);
        (x - share * self.along[0]).powi(2) + (y - share * self.along[1]).powi(2)
    }

    /// The point at which the span must be split, or `None` if the line may stand for it. With `must_bend`, the line
    /// may stand only for a span that is straight.
    pub fn split(&self, reach: f64, must_bend: bool, corners: &Corners) -> Option<usize> {
        /// Less than the squared distance of any point of the grid from a line that misses it.
        const ON_THE_LINE: f64 = 1e-12;
        // The furthest of all inner points, and the furthest of those that make good corners. 0 stands for none.
        let (mut any, mut distance) = (0, ON_THE_LINE);
        let (mut good, mut good_distance) = (0, ON_THE_LINE);
        for (at, &(point, is_good)) in self.span.iter().enumerate().take(self.span.len() - 1).skip(1) {
            let squared = self.squared_distance(point);
            if squared > distance {
                (any, distance) = (at, squared);
            }
            if is_good && squared > good_distance {
                (good, good_distance) = (at, squared);
            }
        }
        if any == 0 || (!must_bend && distance <= reach * reach && self.sweeps_nothing(distance.sqrt(), corners)) {
            return None;
        }
        // Cutting a corner of a single pixel would take half of it away.
        Some(if good == 0 || must_bend { any } else { good })
    }

    /// Whether no other border's corner lies on the line, or between the line and the span. The span stays within
    /// `width` of the line.
    fn sweeps_nothing(&self, width: f64, corners: &Corners) -> bool {
        let is_corner = |point: &&(Point, bool)| (point.0[0] | point.0[1]) % 2 == 0;
        let own = self.span.iter().filter(is_corner).count();
        let mut found = 0;
        self.for_corners_near(width, corners, |_| found += 1);
        // The corners near the line are mostly all the span's own, and then none needs the slower test.
        let mut is_clear = true;
        if found > own {
            let mut own: Vec<Point> = self.span.iter().map(|&(point, _)| point).collect();
            own.sort_unstable();
            self.for_corners_near(width, corners, |point| {
                is_clear = is_clear && (own.binary_search(&point).is_ok() || !self.encloses(point))
            });
        }
        is_clear
    }

    /// Visits each corner of any border that lies within `width` of the line.
    #[inline(always)]
    fn for_corners_near(&self, width: f64, corners: &Corners, mut visit: impl FnMut(Point)) {
        /// The width is increased by this much, so that rounding cannot miss a corner of the span.
        const MARGIN: f64 = 1e-6;
        let width = width + MARGIN;
        let long = usize::from(self.along[1].abs() > self.along[0].abs());
        let short = 1 - long;
        let slope = self.along[short] / self.along[long];
        let thickness = width * (1.0 + slope * slope).sqrt();
        // The whole pixels between two places that are given in half pixels.
        let between = |low: f64, high: f64, axis: usize| {
            // Adding 1 first keeps the number positive, where the cast rounds down as `floor` would.
            let below = |place: f64| (place / 2.0 + 1.0) as i64 - 1;
            (below(low.max(-1.0)) + 1)..=below(high).min(corners.last[axis])
        };
        let start = self.from.map(|at| at as f64);
        let ends = [start[long], start[long] + self.along[long]];
        for at in between(ends[0].min(ends[1]) - width, ends[0].max(ends[1]) + width, long) {
            let middle = start[short] + slope * (2.0 * at as f64 - start[long]);
            for across in between(middle - thickness, middle + thickness, short) {
                let corner = if long == 0 { [at, across] } else { [across, at] };
                let point = corner.map(|place| 2 * place);
                if corners.directions(corner) != 0 && self.squared_distance(point) <= width * width {
                    visit(point);
                }
            }
        }
    }

    /// Whether the loop of the span and the line passes through a point, or winds round it.
    fn encloses(&self, point: Point) -> bool {
        let mut turns = 0;
        let mut a = self.span[self.span.len() - 1].0;
        for &(b, _) in self.span {
            let side = (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0]);
            if side == 0 && (0..2).all(|axis| (a[axis].min(b[axis])..=a[axis].max(b[axis])).contains(&point[axis])) {
                return true;
            }
            turns += i32::from(a[1] <= point[1] && b[1] > point[1] && side > 0);
            turns -= i32::from(a[1] > point[1] && b[1] <= point[1] && side < 0);
            a = b;
        }
        turns != 0
    }
}

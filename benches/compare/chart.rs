//! The sweep as a picture: a row for each family, and a dot for each workload.

use std::path::Path;

use plotters::prelude::*;

use crate::{report::geometric_mean, workload::Way};

const SHOWN: std::ops::Range<f64> = 0.7..32.0;
const TICKS: [f64; 8] = [1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 20.0, 30.0];
const CINNABAR: RGBColor = RGBColor(0xd0, 0x3a, 0x2b);

pub fn draw(path: &Path, way: Way, families: &[(&str, Vec<f64>)]) {
    let area = SVGBackend::new(path, (820, 440)).into_drawing_area();
    area.fill(&WHITE).unwrap();
    // The first family is the top row.
    let height_of = |index: usize| (families.len() - index) as f64;
    let mut chart = ChartBuilder::on(&area)
        .caption(format!("Times less CPU than the better peer, at {way}"), ("sans-serif", 20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(90)
        .build_cartesian_2d(
            SHOWN.log_scale().with_key_points(TICKS.into()),
            0.4..height_of(0) + 0.6,
        )
        .unwrap();
    let name_at = |height: &f64| {
        families
            .get(families.len().wrapping_sub(*height as usize))
            .map_or("", |(name, _)| name)
            .into()
    };
    chart
        .configure_mesh()
        .max_light_lines(0)
        .y_labels(families.len() + 1)
        .y_label_formatter(&name_at)
        .x_label_formatter(&|times| format!("{times}x"))
        .x_desc("A dot is a workload, and a bar the family's geometric mean. Dots at the right edge lie beyond it.")
        .label_style(("sans-serif", 15))
        .draw()
        .unwrap();
    for (index, (_, speedups)) in families.iter().enumerate() {
        let (height, mean) = (height_of(index), geometric_mean(speedups));
        let dot = |times: &f64| {
            Circle::new(
                (times.clamp(SHOWN.start, SHOWN.end), height),
                5,
                CINNABAR.mix(0.45).filled(),
            )
        };
        chart.draw_series(speedups.iter().map(dot)).unwrap();
        let ends = [(mean, height - 0.35), (mean, height + 0.35)];
        chart.draw_series([PathElement::new(ends, BLACK.stroke_width(3))]).unwrap();
    }
    area.present().unwrap();
}

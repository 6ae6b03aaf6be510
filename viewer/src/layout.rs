use valuespace::dashboard::{Area, MARGIN, PANEL_WIDTH};
use valuespace::env::Vec2;

/// Everything is laid out for at least this many points, and scaled to the window.
const LEAST_SIZE: Vec2 = Vec2::new(1280.0, 720.0);

/// Where each part of the window lies, in points.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub choices: Area,
    pub values: Area,
    pub scene: Area,
    /// Over the top of the scene.
    pub caption: Area,
    pub keys: Area,
    pub transport: Area,
    pub plan: Area,
    pub forecast: Area,
    /// Behind the three above.
    pub footer: Area,
}

impl Layout {
    /// Pixels per point, in a window of this many pixels.
    pub fn scale(pixels: Vec2) -> f32 {
        (pixels / LEAST_SIZE).min_element().max(0.2)
    }

    pub fn new(points: Vec2) -> Self {
        let mut scene = Area { min: Vec2::ZERO, max: points.max(LEAST_SIZE) };
        let (choices, values) = (scene.cut_top(36.0), scene.cut_right(PANEL_WIDTH));
        let footer = scene.cut_bottom(142.0);
        let keys = scene.cut_bottom(58.2).inset_by(MARGIN, 6.0);
        let mut plan = footer.inset_by(MARGIN, 4.0);
        let (transport, forecast) = (plan.cut_top(34.0), plan.cut_right(350.0));
        plan.cut_right(MARGIN);
        let caption = scene.inset_by(MARGIN, 6.0).cut_top(180.0);
        Self { choices, values, scene, caption, keys, transport, plan, forecast, footer }
    }
}

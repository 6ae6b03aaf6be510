//! The widgets: what to play, above, and how to play it, below the scene.

use anyhow::{Context, Result};
use bevy_egui::egui::{Align, Button, ComboBox, Layout, RichText, Slider, TextEdit, Ui};
use valuespace::agent::{PlannerKind, Poke, ValueKind};
use valuespace::cli::Setup;
use valuespace::env::geometry::MAX_DISTRACTORS;
use valuespace::env::{CONTROL_PERIOD, Observe, Task};

use crate::player::{Player, SPEEDS};
use crate::table_colours::recolour_table;

/// Which episode to begin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Restart {
    First,
    Same,
    Next,
}

/// The flags of the command line, as widgets.
pub(crate) struct Choices {
    setup: Setup,
    /// As typed so far.
    seed: String,
    goal: String,
}

impl Choices {
    pub fn new(setup: Setup) -> Self {
        Self {
            seed: setup.seed.to_string(),
            goal: setup.scene.goal.clone().unwrap_or_default(),
            setup,
        }
    }

    pub fn setup(&self) -> Result<Setup> {
        let seed = self.seed.trim().parse().context("the seed must be a whole number from 0")?;
        let goal = Some(self.goal.clone()).filter(|goal| !goal.trim().is_empty());
        let mut setup = self.setup.clone();
        (setup.seed, setup.scene.goal) = (seed, goal);
        Ok(setup)
    }

    /// Returns whether a choice was made, or a field was left.
    pub fn show(&mut self, ui: &mut Ui, distractors: usize) -> bool {
        let (before, setup) = (self.setup.clone(), &mut self.setup);
        let name =
            if setup.scene.scenario.is_some() { "from file" } else { setup.scene.task.name() };
        if let Some(task) = choose(ui, "Task", name, Task::ALL.map(|it| (it, it.name()))) {
            (setup.scene.task, setup.scene.scenario, setup.scene.blocks) = (task, None, None);
            self.goal.clear();
        }
        let numbered = |count: usize| (count, count.to_string());
        if setup.scene.scenario.is_none() {
            let [fewest, default, most] = setup.scene.task.block_counts();
            let shown = setup.scene.blocks.unwrap_or(default).to_string();
            setup.scene.blocks =
                choose(ui, "Blocks", &shown, (fewest..=most).map(numbered)).or(setup.scene.blocks);
        }
        let shown = setup.scene.distractors.unwrap_or(distractors).to_string();
        let counts = (0..=MAX_DISTRACTORS).map(numbered);
        setup.scene.distractors =
            choose(ui, "Distractors", &shown, counts).or(setup.scene.distractors);
        let planners = PlannerKind::ALL.map(|it| (it, it.name()));
        setup.planner =
            choose(ui, "Planner", setup.planner.name(), planners).unwrap_or(setup.planner);
        let kinds = ValueKind::ALL.map(|it| (it, it.name()));
        setup.values = choose(ui, "Values", setup.values.name(), kinds).unwrap_or(setup.values);
        ui.checkbox(&mut setup.disturb, "Disturb");
        let mut sees = setup.scene.observe == Observe::Pixels;
        ui.checkbox(&mut sees, "Pixels");
        setup.scene.observe = if sees { Observe::Pixels } else { Observe::State };
        ui.label("Seed");
        let seed = ui.add(TextEdit::singleline(&mut self.seed).desired_width(64.0));
        ui.label("Goal");
        let hint = "such as in_drawer(any), not drawer_open";
        let goal = ui
            .add(TextEdit::singleline(&mut self.goal).hint_text(hint).desired_width(f32::INFINITY));
        self.setup != before || seed.lost_focus() || goal.lost_focus()
    }
}

fn choose<T>(
    ui: &mut Ui,
    label: &str,
    shown: &str,
    options: impl IntoIterator<Item = (T, impl AsRef<str>)>,
) -> Option<T> {
    ui.label(label);
    let list = |ui: &mut Ui| {
        let mut is_clicked = |name: &str| ui.selectable_label(name == shown, name).clicked();
        options.into_iter().filter(|(_, name)| is_clicked(name.as_ref())).last()
    };
    let menu = ComboBox::from_id_salt(label).width(44.0).height(480.0).selected_text(shown);
    let chosen = menu.show_ui(ui, list).inner.flatten();
    ui.add_space(4.0);
    chosen.map(|(option, _)| option)
}

pub(crate) fn transport(ui: &mut Ui, player: &mut Player) -> Option<Restart> {
    let toggle = Button::new(if player.is_playing() { "Pause" } else { "Play" });
    if ui.add(toggle.min_size([52.0, 0.0].into())).clicked() {
        player.set_playing(!player.is_playing());
    }
    if ui.button("Step").clicked() {
        player.step();
    }
    let mut restart = None;
    for (label, which) in [("Restart", Restart::Same), ("Next", Restart::Next)] {
        restart = ui.button(label).clicked().then_some(which).or(restart);
    }
    let speeds = SPEEDS.map(|speed| format!("{speed}×"));
    let chosen = choose(ui, "Speed", &speeds[player.speed], speeds.iter().enumerate());
    player.speed = chosen.unwrap_or(player.speed);
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        if ui.button("Recolour").clicked() {
            recolour_table(player);
        }
        if ui.button("Drop object").clicked() {
            player.poke(Poke::DropDistractor);
        }
        let mut position = player.position();
        ui.label(RichText::new(format!("{:6.1} s", position as f32 * CONTROL_PERIOD)).monospace());
        ui.spacing_mut().slider_width = ui.available_width();
        let slider = Slider::new(&mut position, 0..=player.last().max(1));
        if ui.add(slider.show_value(false).trailing_fill(true).smart_aim(false)).changed() {
            player.seek(position);
        }
    });
    restart
}

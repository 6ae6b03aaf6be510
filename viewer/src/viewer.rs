//! One frame of the viewer: take the input, move the playhead and lay out the panels.

use std::sync::Arc;

use anyhow::Result;
use bevy_egui::egui::{self, Align, Color32, CursorIcon, LayerId, Sense, Ui, UiBuilder};
use crossbeam::channel::{Receiver, never};
use valuespace::agent::{Agent, Poke};
use valuespace::cli::Setup;
use valuespace::dashboard::{Area, MARGIN, Rgba, Sheet, theme};
use valuespace::env::{CONTROL_PERIOD, Camera, Vec2};

use crate::controls::{Choices, Restart, transport};
use crate::keys;
use crate::layout::Layout;
use crate::paint::{colour, paint, rect};
use crate::player::Player;
use crate::pointer::Pointer;
use crate::simulation::{self, Simulation};

/// Control steps of history on show.
const HISTORY_SPAN: usize = 150;
/// Seconds for which a finished episode stays, before the next begins.
const LINGER_SECONDS: f32 = 4.0;
/// After a longer frame, time is lost rather than skipped over.
const LONGEST_FRAME: f32 = 0.5;
const ERROR_COLOUR: Rgba = [255, 130, 120, 255];

pub struct Viewer {
    pub player: Player,
    agent: Arc<Agent>,
    choices: Choices,
    /// The setup and the index of the episode on show.
    playing: (Setup, u64),
    /// The same for one that is being prepared.
    coming: Option<(Setup, u64)>,
    prepared: Receiver<Result<Simulation>>,
    pointer: Pointer,
    error: Option<String>,
    idle_seconds: f32,
    textures: Vec<egui::TextureHandle>,
}

impl Viewer {
    /// Begins with episode `index` of the seed. Bad flags are refused here, before any window.
    pub fn new(setup: Setup, index: u64) -> Result<Self> {
        let agent = Arc::new(setup.agent.load()?);
        Ok(Self {
            player: Player::new(simulation::begin(agent.clone(), setup.clone(), index).recv()??),
            agent,
            choices: Choices::new(setup.clone()),
            playing: (setup, index),
            coming: None,
            prepared: never(),
            pointer: Pointer::default(),
            error: None,
            idle_seconds: 0.0,
            textures: Vec::new(),
        })
    }

    pub fn camera(&self) -> Camera {
        self.pointer.orbit.camera().framing(&self.player.now().scene)
    }

    /// The window's title.
    pub fn status(&self) -> String {
        let board = self.player.dashboard();
        let state = match (self.player.is_playing(), self.player.is_at_rest()) {
            (true, _) => "playing".into(),
            (false, false) => "stepping".into(),
            (false, true) => {
                format!("paused at {:.1} s", self.player.position() as f32 * CONTROL_PERIOD)
            }
        };
        let skill = board.now().skill().map(|skill| format!(", {}", board.legend.names[skill]));
        format!("valuespace: episode {}, {state}{}", self.playing.1, skill.unwrap_or_default())
    }

    /// Plays up to a moment without drawing, and pauses there or at the end.
    pub fn skip_to(&mut self, moment: usize) -> Result<()> {
        self.player.play_until(moment);
        while !self.player.is_at_rest() {
            self.player.update(CONTROL_PERIOD)?;
            std::thread::yield_now();
        }
        Ok(())
    }

    /// Returns the sheet that it painted.
    pub fn frame(&mut self, context: &egui::Context, seconds: f32) -> Sheet {
        let (screen, seconds) = (context.viewport_rect(), seconds.min(LONGEST_FRAME));
        let layout = Layout::new(Vec2::new(screen.width(), screen.height()));
        let root = UiBuilder::new().layer_id(LayerId::background()).max_rect(screen);
        let mut ui = Ui::new(context.clone(), "viewer".into(), root);
        ui.visuals_mut().override_text_color = Some(colour(theme::TEXT));
        ui.visuals_mut().widgets.inactive.bg_fill = colour(theme::HIGHLIGHT);
        ui.visuals_mut().widgets.inactive.weak_bg_fill = colour(theme::TRACK);

        self.take_prepared();
        let mut restart = None;
        if !context.text_edit_focused() {
            // A focused button would take Space for itself.
            context.memory_mut(|memory| memory.stop_text_input());
            restart = context.input(|input| keys::handle(input, &mut self.player));
        }
        if let Err(error) = self.player.update(seconds) {
            self.error = Some(format!("{error:#}"));
        }
        let sheet = self.sheet(&layout);
        paint(&sheet, ui.painter(), &mut self.textures);
        self.click_bars(&ui, &sheet, layout.values);
        let scene = ui.interact(rect(layout.scene), "scene".into(), Sense::DRAG);
        self.pointer.update(&ui, &scene, &mut self.player);

        let start = &self.player.dashboard().moments[0].scene;
        let distractors = start.objects.len() - start.block_count;
        let mut row = |area: Area| {
            let flow = egui::Layout::left_to_right(Align::Center);
            ui.new_child(UiBuilder::new().max_rect(rect(area)).layout(flow))
        };
        if self.choices.show(&mut row(layout.choices.inset_by(MARGIN, 0.0)), distractors) {
            self.error = None;
            let is_same = self.choices.setup().is_ok_and(|setup| setup == self.playing.0);
            restart = restart.or((!is_same).then_some(Restart::First));
        }
        restart = transport(&mut row(layout.transport), &mut self.player).or(restart);
        if let Some(which) = restart.or(self.is_time_for_next(seconds).then_some(Restart::Next)) {
            self.error = self.prepare(which).err().map(|error| format!("{error:#}"));
        }
        sheet
    }

    fn sheet(&self, layout: &Layout) -> Sheet {
        let (board, mut sheet) = (self.player.dashboard(), Sheet::default());
        sheet.fill(layout.choices, theme::BACKDROP);
        sheet.fill(layout.keys.inset_by(-MARGIN, -6.0), theme::BACKDROP);
        sheet.fill(layout.footer, theme::PANEL);
        board.values(&mut sheet, layout.values, HISTORY_SPAN);
        board.plan(&mut sheet, layout.plan);
        board.views(&mut sheet, layout.scene);
        board.forecast(&mut sheet, layout.forecast);
        sheet.overlay(layout.keys, keys::HELP.map(|line| (11.0, theme::TEXT, line)));
        match &self.error {
            Some(error) => sheet.overlay(layout.caption, [(13.0, ERROR_COLOUR, error.as_str())]),
            None => board.caption(&mut sheet, layout.caption),
        }
        sheet
    }

    fn click_bars(&mut self, ui: &Ui, sheet: &Sheet, panel: Area) {
        let response = ui.interact(rect(panel), "bars".into(), Sense::CLICK);
        let Some(cursor) = response.interact_pointer_pos().or(response.hover_pos()) else { return };
        let Some(skill) = sheet.bars.iter().position(|&bar| rect(bar).contains(cursor)) else {
            return;
        };
        if response.clicked() {
            self.player.poke(Poke::RunSkill(skill));
        }
        ui.painter().rect_filled(rect(sheet.bars[skill]), 2.0, Color32::from_white_alpha(16));
        let board = self.player.dashboard();
        let (name, value) = (&board.legend.names[skill], board.now().values[skill]);
        let tip = format!(
            "{name}: {value:.2}, {}. Click to run it.",
            board.legend.scale.read(value).name()
        );
        response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text_at_pointer(tip);
    }

    /// Left alone, it plays one episode after another.
    fn is_time_for_next(&mut self, seconds: f32) -> bool {
        let player = &self.player;
        let is_idle = player.is_playing() && player.is_at_rest() && player.is_left_alone;
        self.idle_seconds = if is_idle { self.idle_seconds + seconds } else { 0.0 };
        self.idle_seconds > LINGER_SECONDS && self.coming.is_none() && self.error.is_none()
    }

    fn prepare(&mut self, which: Restart) -> Result<()> {
        let (setup, index) = match (which, self.playing.clone()) {
            (Restart::First, _) => (self.choices.setup()?, 0),
            (Restart::Same, playing) => playing,
            (Restart::Next, (setup, index)) => (setup, index.wrapping_add(1)),
        };
        self.prepared = simulation::begin(self.agent.clone(), setup.clone(), index);
        self.coming = Some((setup, index));
        Ok(())
    }

    /// An episode that cannot begin leaves the present one playing.
    fn take_prepared(&mut self) {
        let Ok(prepared) = self.prepared.try_recv() else { return };
        match (prepared, self.coming.take()) {
            (Ok(simulation), Some(coming)) => {
                let old = std::mem::replace(&mut self.player, Player::new(simulation));
                self.player.set_playing(old.is_playing());
                (self.player.speed, self.playing) = (old.speed, coming);
            }
            (prepared, _) => self.error = prepared.err().map(|error| format!("{error:#}")),
        }
    }
}

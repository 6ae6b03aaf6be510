//! The viewer's behaviour, through made-up mouse and key events and without a window.

mod support;

use std::time::{Duration, Instant};

use support::{Desk, setup};
use valuespace::agent::{Agent, Episode};
use valuespace::env::geometry::HANDLE;
use valuespace::env::{Predicate, Scene, Vec2, Vec3};
use valuespace_viewer::egui::epaint::ClippedShape;
use valuespace_viewer::egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Shape, pos2};
use valuespace_viewer::{Layout, Viewer};

const BLUE: usize = 0;

impl Desk {
    fn paused_at(flags: &str, moment: usize) -> Self {
        let mut desk = Self::new(flags);
        desk.viewer.skip_to(moment).unwrap();
        // Egui finds what is under the mouse from the frame before.
        (0..2).for_each(|_| drop(desk.frame(0.0, Vec::new())));
        desk
    }

    fn until(&mut self, is_done: impl Fn(&Viewer) -> bool) {
        self.until_at(0.1, is_done);
    }

    fn until_at(&mut self, frame_seconds: f32, is_done: impl Fn(&Viewer) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        self.frame(frame_seconds, Vec::new());
        while !is_done(&self.viewer) {
            assert!(Instant::now() < deadline, "still {}", self.viewer.status());
            self.frame(frame_seconds, Vec::new());
        }
    }

    fn settle(&mut self) {
        self.until(|viewer| viewer.player.is_at_rest());
    }

    fn wait(&mut self, steps: usize) {
        let end = self.viewer.player.position() + steps;
        self.until(|viewer| viewer.player.position() >= end);
    }

    fn key(&mut self, key: Key, pressed: bool) {
        let modifiers = Modifiers::NONE;
        self.frame(
            0.0,
            vec![Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }],
        );
    }

    fn tap(&mut self, key: Key) {
        [true, false].into_iter().for_each(|pressed| self.key(key, pressed));
    }

    fn button(&mut self, pos: Pos2, pressed: bool) {
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        self.frame(0.0, vec![Event::PointerMoved(pos)]);
        self.frame(0.0, vec![Event::PointerButton { pos, button, pressed, modifiers }]);
    }

    fn click(&mut self, at: Pos2) {
        [true, false].into_iter().for_each(|pressed| self.button(at, pressed));
    }

    /// Two clicks in quick succession select a word, which End undoes.
    fn edit_goal(&mut self) {
        self.click(pos2(1240.0, 18.0));
        self.tap(Key::End);
    }

    fn click_text(&mut self, wanted: &str) {
        // A menu takes a frame to find its size.
        self.frame(0.0, Vec::new());
        let (_, place, _) =
            self.texts().into_iter().rfind(|(text, ..)| text == wanted).expect(wanted);
        self.click(place.center());
    }

    fn drag(&mut self, from: Vec3, to: Vec3) {
        let area = Layout::new(self.size).scene;
        let lens = self.viewer.camera().lens(area.max - area.min);
        let [from, to] =
            [from, to].map(|at| (area.min + lens.pixel(at).unwrap()).to_array().into());
        self.button(from, true);
        self.wait(5);
        self.frame(0.0, vec![Event::PointerMoved(to)]);
        self.wait(20);
        self.button(to, false);
    }

    /// Each text on screen, where it lies and what it is clipped to.
    fn texts(&mut self) -> Vec<(String, Rect, Rect)> {
        let text = |ClippedShape { clip_rect, shape }| match shape {
            Shape::Text(it) => {
                let text = it.galley.text().to_owned() + if it.galley.elided { "…" } else { "" };
                Some((text, it.visual_bounding_rect(), clip_rect))
            }
            _ => None,
        };
        let texts = self.frame(0.0, Vec::new()).shapes.into_iter().filter_map(text);
        texts.filter(|(text, ..): &(String, _, _)| !text.is_empty()).collect()
    }

    fn shows(&mut self, part: &str) -> bool {
        self.texts().iter().any(|(text, ..)| text.contains(part))
    }

    fn scene(&self) -> &Scene {
        &self.viewer.player.now().scene
    }

    fn value(&self, skill: &str) -> f32 {
        let board = self.viewer.player.dashboard();
        board.now().values[board.legend.names.iter().position(|name| name == skill).unwrap()]
    }

    fn assert_succeeds(&mut self) {
        self.viewer.player.set_playing(true);
        self.settle();
        let ending = self.viewer.player.now().ending.as_ref().unwrap();
        assert!(ending.contains("Success"), "{ending}");
    }
}

#[test]
fn left_alone_it_plays_the_episodes_of_run_one_after_another() {
    let flags = "--task swap --disturb --seed 3 --distractors 2";
    let (setup, mut desk) = (setup(flags), Desk::new(flags));
    let (agent, scenario) =
        (Agent::embedded().unwrap(), setup.scene.scenario(&Agent::embedded().unwrap()).unwrap());
    (0..3).for_each(|_| desk.tap(Key::Plus));
    for index in 0..2 {
        let mut episode = Episode::new(&agent, &scenario, setup.settings(), index).unwrap();
        episode.finish().unwrap();
        desk.until(|viewer| viewer.status().contains(&format!("episode {index}")));
        // Nor does pausing, stepping or looking back change it.
        if index == 1 {
            desk.wait(10);
            [Key::Space, Key::Period, Key::Comma, Key::Comma, Key::Space]
                .into_iter()
                .for_each(|key| desk.tap(key));
        }
        desk.settle();
        assert_eq!(desk.scene(), episode.scene());
    }
}

#[test]
fn a_block_dragged_into_the_drawer_shows_in_the_bars_and_the_planner_takes_it_from_there() {
    let mut desk = Desk::paused_at("", 0);
    let handle = HANDLE[0].centre();
    desk.drag(handle, handle - Vec3::Y * 0.3);
    desk.settle();
    assert!(desk.value("open_drawer") > 0.9 && desk.value("place_in_drawer(blue)") < 0.6);
    let block = desk.scene().objects[BLUE].position;
    desk.drag(block, desk.scene().furniture.drawer().tray().centre().with_z(block.z));
    desk.settle();
    assert!(Predicate::InDrawer.of(&[BLUE]).holds(desk.scene()));
    assert!(desk.value("place_in_drawer(blue)") > 0.9);
    desk.assert_succeeds();
    assert!(desk.shows("after 1 skill."));
}

#[test]
fn a_locked_drawer_can_be_dragged_only_after_its_button_is_pressed() {
    let mut desk = Desk::paused_at("--task transfer", 0);
    let [right, knob] = [1, 2].map(|piece| desk.scene().furniture[piece]);
    let (handle, cap) = (right.to_table(HANDLE[0].centre()), knob.contact_point());
    for is_pressed in [false, true] {
        desk.drag(handle, handle - Vec3::Y * 0.3);
        desk.settle();
        assert_eq!(desk.value("open_drawer(right)") > 0.9, is_pressed);
        desk.drag(cap, cap + Vec3::X * 0.01);
        desk.settle();
    }
    desk.assert_succeeds();
}

#[test]
fn a_finished_agent_goes_back_to_work_when_its_goal_is_undone() {
    let mut desk = Desk::paused_at("", usize::MAX);
    let handle = HANDLE[0].centre().with_x(0.06);
    desk.drag(handle, handle - Vec3::Y * 0.3);
    desk.settle();
    assert!(desk.value("close_drawer") < 0.6 && !desk.shows("Success"));
    desk.assert_succeeds();
    assert!(Predicate::DrawerClosed.of(&[]).holds(desk.scene()));
}

#[test]
fn a_clicked_skill_runs_to_its_end_and_no_further() {
    let mut desk = Desk::paused_at("--blocks 10", 0);
    let names = &desk.viewer.player.dashboard().legend.names;
    let bar = desk.sheet.bars[names.iter().position(|name| name == "pick(cyan)").unwrap()];
    desk.click(bar.at(0.5, 0.5).to_array().into());
    desk.settle();
    assert!(Predicate::Holding.of(&[6]).holds(desk.scene()));
    assert!(desk.viewer.player.now().plan.is_none() && !desk.viewer.player.is_playing());
}

#[test]
fn interfering_in_the_past_branches_from_exactly_there() {
    let drive_from = |mut desk: Desk| {
        desk.viewer.player.seek(15);
        desk.tap(Key::E);
        desk.settle();
        (desk.viewer.player.last(), desk.scene().clone())
    };
    let (last, scene) = drive_from(Desk::paused_at("", 15));
    assert_eq!(drive_from(Desk::paused_at("", 50)), (last, scene));
    assert!((16..50).contains(&last));
}

#[test]
fn a_poke_is_heard_wherever_between_two_steps_the_pause_fell() {
    for frames in 20..27 {
        let mut desk = Desk::new("");
        desk.tap(Key::Plus);
        for _ in 0..frames {
            desk.frame(1.0 / 60.0, Vec::new());
            std::thread::sleep(Duration::from_millis(2));
        }
        [Key::Space, Key::O].into_iter().for_each(|key| desk.tap(key));
        desk.until_at(1.0 / 60.0, |viewer| viewer.player.is_at_rest());
        assert_eq!(desk.scene().objects.len(), 3);
    }
}

#[test]
fn the_ending_is_one_moment_however_fast_it_is_reached() {
    let mut desk = Desk::paused_at("", 0);
    (0..3).for_each(|_| desk.tap(Key::Plus));
    desk.assert_succeeds();
    let moments = desk.viewer.player.dashboard().moments;
    assert_eq!(moments.iter().filter(|moment| moment.ending.is_some()).count(), 1);
}

#[test]
fn keys_drive_the_gripper_drop_objects_and_recolour_the_table() {
    let mut desk = Desk::paused_at("--distractors 15", 0);
    let start = desk.scene().clone();
    [Key::W, Key::C].into_iter().for_each(|key| desk.key(key, true));
    desk.wait(5);
    [Key::W, Key::C].into_iter().for_each(|key| desk.key(key, false));
    [Key::T, Key::O, Key::O].into_iter().for_each(|key| desk.tap(key));
    desk.settle();
    let scene = desk.scene();
    assert!(scene.hand.position.y > start.hand.position.y + 0.08 && scene.hand.opening < 0.01);
    assert_ne!(scene.table_colour, start.table_colour);
    assert_eq!(scene.objects.len(), 2 + 16);
    assert!(scene.objects[17].bottom().abs() < 0.003);
    assert!(desk.shows("at most 16 distractors"));
    desk.assert_succeeds();
}

#[test]
fn choices_restart_the_episode_and_a_bad_goal_leaves_it_as_it_was() {
    let mut desk = Desk::paused_at("", 5);
    ["stow", "tidy"].into_iter().for_each(|text| desk.click_text(text));
    desk.until(|viewer| viewer.player.now().scene.block_count == 4);
    let type_goal = |desk: &mut Desk, goal: &str| {
        desk.edit_goal();
        desk.frame(0.0, vec![Event::Text(goal.into())]);
        // Typing is not driving.
        [Key::D, Key::Enter].into_iter().for_each(|key| desk.tap(key));
    };
    type_goal(&mut desk, "On(Red, blue)");
    desk.until(|viewer| viewer.player.dashboard().legend.goal.starts_with("on(red"));
    type_goal(&mut desk, ", holding(teal)");
    let deadline = Instant::now() + Duration::from_secs(60);
    while !desk.shows("\"teal\"") {
        assert!(Instant::now() < deadline, "no error is shown");
    }
    assert_eq!(desk.viewer.player.last(), 0);
    desk.edit_goal();
    ", holding(teal)".chars().for_each(|_| desk.tap(Key::Backspace));
    desk.tap(Key::Enter);
    assert!(desk.shows("Goal: on(red"));
    desk.assert_succeeds();
}

#[test]
fn dragging_the_table_orbits_the_camera() {
    let mut desk = Desk::paused_at("", 0);
    let (before, scene) = (desk.viewer.camera(), desk.scene().clone());
    desk.button(pos2(300.0, 500.0), true);
    desk.button(pos2(400.0, 500.0), false);
    let after = desk.viewer.camera();
    assert!(after.eye.distance(before.eye) > 0.3 && after.target == before.target);
    assert_eq!(desk.scene(), &scene);
}

#[test]
fn no_text_overlaps_or_is_cut_short_at_any_size() {
    for flags in [
        "--task swap --disturb",
        "--task tower --blocks 3 --planner policy",
        "--task tidy --blocks 6 --values critic --planner search",
        "--task rearrange --blocks 10 --distractors 16 --planner search",
        "--task random --blocks 10 --planner search",
        "--task tower --blocks 4 --planner symbolic --observe pixels",
    ] {
        let mut desk = Desk::paused_at(flags, usize::MAX);
        let last = desk.viewer.player.last();
        for size in [[1280.0, 720.0], [1920.0, 1080.0], [900.0, 1000.0]] {
            for moment in [0, 1, last / 3, last / 2, last] {
                desk.size = Vec2::from(size);
                desk.viewer.player.seek(moment);
                let (texts, screen) = (desk.texts(), desk.context.viewport_rect());
                assert!(texts.len() > 50);
                for (index, (text, place, clip)) in texts.iter().enumerate() {
                    let case = format!("{text:?} with {flags} at {size:?}, moment {moment}");
                    assert!(!text.contains('…'), "{case} is cut short");
                    assert!(
                        clip.intersect(screen).expand(1.0).contains_rect(*place),
                        "{case} is clipped"
                    );
                    let other = texts[..index]
                        .iter()
                        .find(|it| it.1.shrink(0.5).intersects(place.shrink(0.5)));
                    assert!(other.is_none(), "{case} overlaps {other:?}");
                }
            }
        }
    }
}

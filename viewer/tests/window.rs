//! The real window, on a private Xvfb server, with real events from xdotool. Effects are read from
//! the window's title and from the pixels on the screen.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use tempfile::TempDir;
use valuespace::dashboard::Area;
use valuespace::env::Vec2;
use valuespace_viewer::Layout;

const SIZE: Vec2 = Vec2::new(1280.0, 720.0);
/// The middle of the `open_drawer` bar's row, and a point that the bar covers only when done.
const OPEN_DRAWER_ROW: Vec2 = Vec2::new(820.0, 79.0);
const OPEN_DRAWER_DONE: [u32; 2] = [1120, 77];
/// A bare spot of the table in the fixed camera's picture.
const FIXED_CAMERA_TABLE: (u32, u32) = (68, 490);

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

struct Screen {
    _server: Killed,
    display: String,
    folder: TempDir,
}

impl Screen {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let mut server = Command::new("Xvfb");
        server.args("-displayfd 1 -noreset -nolisten tcp -screen 0 1280x720x24 -fbdir".split(' '));
        let server = server.arg(folder.path()).stdout(Stdio::piped()).spawn();
        let mut server =
            Killed(server.expect("these tests need the packages that .ci/run installs"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap();
        Self { _server: server, display: format!(":{}", number.unwrap()), folder }
    }

    fn command(&self, program: &str, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).current_dir(self.folder.path());
        command.env("DISPLAY", &self.display).env("XDG_RUNTIME_DIR", self.folder.path());
        command.env("WGPU_BACKEND", "vulkan").env_remove("WAYLAND_DISPLAY");
        command
    }

    fn viewer(&self, flags: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_valuespace-viewer"), flags)
    }

    fn xdotool(&self, words: &str) -> String {
        String::from_utf8(self.command("xdotool", words).output().unwrap().stdout).unwrap()
    }

    fn mouse_to(&self, at: Vec2) {
        self.xdotool(&format!("mousemove {:.0} {:.0}", at.x, at.y));
    }

    fn title(&self) -> String {
        self.xdotool("search --name ^valuespace: getwindowname")
    }

    /// Xvfb keeps its pixels at the end of this file, as blue, green, red and a spare byte.
    fn pixels(&self) -> RgbImage {
        let bytes = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let pixels = bytes[bytes.len() - 4 * SIZE.element_product() as usize..].chunks(4);
        let rgb = pixels.flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect();
        RgbImage::from_raw(SIZE.x as u32, SIZE.y as u32, rgb).unwrap()
    }

    fn wait_for<T>(&self, what: &str, look: impl Fn() -> Option<T>) -> T {
        let deadline = Instant::now() + Duration::from_secs(180);
        loop {
            if let Some(seen) = look() {
                return seen;
            }
            assert!(Instant::now() < deadline, "never saw {what}; the title is {}", self.title());
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn wait_for_title(&self, part: &str) -> String {
        self.wait_for(part, || Some(self.title()).filter(|title| title.contains(part)))
    }
}

fn is_blue(&Rgb([red, green, blue]): &Rgb<u8>) -> bool {
    blue > 120 && blue / 2 > red.max(green)
}

fn is_red(&Rgb([red, green, blue]): &Rgb<u8>) -> bool {
    red > 120 && red / 2 > green.max(blue)
}

/// The middle of the pixels of one colour in an area, if there are enough to be a block or a bar.
fn find(picture: &RgbImage, area: Area, is_wanted: fn(&Rgb<u8>) -> bool) -> Option<Vec2> {
    let wanted = picture.enumerate_pixels().filter(|(.., pixel)| is_wanted(pixel));
    let points = wanted.map(|(x, y, _)| Vec2::new(x as f32, y as f32));
    let points: Vec<Vec2> = points.filter(|&at| at == at.clamp(area.min, area.max)).collect();
    (points.len() > 150).then(|| points.iter().sum::<Vec2>() / points.len() as f32)
}

fn screenshot(flags: &str) -> RgbImage {
    let screen = Screen::new();
    let output = screen.viewer(&format!("--screenshot shot.png --at 0 {flags}")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    image::open(screen.folder.path().join("shot.png")).unwrap().to_rgb8()
}

#[test]
fn a_screenshot_has_the_scene_and_the_bars() {
    let picture = screenshot("");
    assert_eq!(picture.dimensions(), (1280, 720));
    let layout = Layout::new(SIZE);
    for (area, colour) in [layout.scene, layout.values]
        .map(|it| [(it, is_blue as fn(&_) -> _), (it, is_red)])
        .concat()
    {
        assert!(
            find(&picture, area, colour).is_some(),
            "a block's colour is missing from {area:?}"
        );
    }
}

#[test]
fn from_pixels_the_window_shows_what_the_camera_sees() {
    let picture = screenshot("--observe pixels");
    let table = picture[FIXED_CAMERA_TABLE];
    assert!(table.0.iter().all(|&channel| channel > 80), "the table is {table:?}");
}

#[test]
fn real_events_pause_it_drag_a_block_and_run_a_skill() {
    let (screen, scene) = (Screen::new(), Layout::new(SIZE).scene);
    let _viewer = Killed(screen.viewer("").spawn().unwrap());
    screen.wait_for_title("playing, open_drawer");
    screen.xdotool("search --name ^valuespace: windowfocus --sync");
    screen.xdotool("key space");
    let paused = screen.wait_for_title("paused at");
    std::thread::sleep(Duration::from_secs(2));
    assert_eq!(screen.title(), paused);
    screen.xdotool("key r");
    screen.wait_for_title("paused at 0.0 s");

    let block = || find(&screen.pixels(), scene, is_red);
    let from = screen.wait_for("the red block", block);
    let to = from + Vec2::new(130.0, 30.0);
    screen.mouse_to(from);
    screen.xdotool("sleep 1 mousedown 1");
    screen.wait_for_title("stepping");
    screen.mouse_to(to);
    screen.wait_for("it carried", || block().filter(|at| (at.x - to.x).abs() < 15.0));
    screen.xdotool("mouseup 1");
    screen.wait_for_title("paused at");
    screen.wait_for("it put down", || block().filter(|at| at.distance(to) < 15.0));

    let [x, y] = OPEN_DRAWER_DONE;
    let is_done = || screen.pixels()[(x, y)][2] > 150;
    assert!(!is_done());
    screen.mouse_to(OPEN_DRAWER_ROW);
    screen.xdotool("sleep 1 click 1");
    screen.wait_for_title("stepping, open_drawer");
    screen.mouse_to(Vec2::ZERO);
    screen.wait_for_title("paused at");
    screen.wait_for("a full bar", || is_done().then_some(()));
}

#[test]
fn what_is_missing_is_said_in_one_message() {
    let screen = Screen::new();
    let assert_refused = |command: &mut Command, cause: &str| {
        let output = command.output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{message}");
        assert!(message.contains(cause), "{message}");
    };
    assert_refused(screen.viewer("").env_remove("DISPLAY"), "no display");
    assert_refused(screen.viewer("").env("VK_ICD_FILENAMES", "none.json"), "no graphics driver");
    assert_refused(&mut screen.viewer("--blocks 11"), "1 to 10 blocks");
    assert_refused(&mut screen.viewer("--screenshot shot.jpg"), "should end in .png");
}

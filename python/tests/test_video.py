import numpy as np
import pytest
from PIL import Image, ImageSequence

from valuespace._native import Video

# The values' panel begins at this column, and the picture is centred on this row and column.
PANEL, MIDDLE = 612, (280, 306)
GREY = np.full((4, 4, 3), 128, np.uint8)


def read(path):
    """Each frame as it is seen, and its milliseconds."""
    with Image.open(path) as gif:
        frames = ImageSequence.Iterator(gif)
        return [(np.array(it.convert("RGB"), int), it.info["duration"]) for it in frames]


@pytest.mark.parametrize("size", [(1, 1), (7, 5), (1080, 1920), (3000, 1), (1, 3000)])
def test_pictures_of_any_size_keep_colours_that_the_first_did_not_have(tmp_path, size):
    colours = np.random.default_rng(0).integers(0, 256, (4, 3), np.uint8)
    video = Video(tmp_path / "out.gif", ["a", "b"], [1], 10)
    for colour in colours:
        video.add(np.broadcast_to(colour, (*size, 3)), [0.5, 0], None)
    video.finish()
    row, column = MIDDLE[0] - 1, MIDDLE[1] - 1
    seen = [frame[row, column] for frame, _ in read(tmp_path / "out.gif")]
    assert np.array_equal(seen, [*colours, colours[-1]])


def test_a_flipped_view_of_a_gradient_is_shown_the_right_way_round(tmp_path):
    rows, columns = np.mgrid[:228, :228]
    picture = np.dstack([rows, columns, rows * 0]).astype(np.uint8)[::-1]
    video = Video(tmp_path / "out.gif", ["a"], [], 10)
    video.add(picture, [0], None)
    video.finish()
    (row, column), (frame, _) = MIDDLE, read(tmp_path / "out.gif")[0]
    shown = frame[row - 228 : row + 228 : 2, column - 228 : column + 228 : 2]
    assert np.abs(shown - picture).mean() < 6


@pytest.mark.parametrize("fps", [0.5, 30, 500])
def test_a_video_keeps_its_pace(tmp_path, fps):
    video = Video(tmp_path / "out.gif", ["a"], [], fps)
    for step in range(30):
        video.add(GREY, [step / 30], 0)
    video.finish()
    durations = [duration for _, duration in read(tmp_path / "out.gif")[:-1]]
    assert sum(durations) == 30_000 / fps and min(durations) >= 20


def test_among_many_skills_the_bars_follow_the_goal_and_what_runs(tmp_path):
    names = ["", "開く", "a\nb\0", "x" * 5000, "e" + "\u0301" * 40, *map(str, range(5, 1000))]

    def panel(raised=None):
        video, values = Video(tmp_path / "out.gif", names, [900], 10, "é" * 999), np.full(1000, 0.3)
        if raised is not None:
            values[raised] = 0.7
        video.add(GREY, values, 700, range(1000))
        video.finish("終 " * 999)
        return read(tmp_path / "out.gif")[-1][0][:, PANEL:]

    plain = panel()
    assert [np.any(panel(skill) != plain) for skill in (900, 700, 800)] == [True, True, False]


def test_a_refused_frame_changes_nothing(tmp_path):
    videos = [Video(tmp_path / name, ["a", "b"], [], 10) for name in ("tried.gif", "plain.gif")]
    for frame, values, running, message in [
        (None, [0, 0], 0, "uint8 array .* not <class 'NoneType'>"),
        (GREY / 255, [0, 0], 0, r"not float64 \(4, 4, 3\)"),
        (GREY[..., :2], [0, 0], 0, r"not uint8 \(4, 4, 2\)"),
        (GREY[:0], [0, 0], 0, "the frame is empty"),
        (GREY, [0], 0, "expected 2 values"),
        (GREY, [0, np.nan], 0, "`b` is NaN"),
        (GREY, [0, 0], 2, "no skill 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            videos[0].add(frame, values, running)
    for video in videos:
        video.add(GREY, [0, 1], 0)
        video.finish()
    assert (tmp_path / "tried.gif").read_bytes() == (tmp_path / "plain.gif").read_bytes()
    with pytest.raises(ValueError, match="closed"):
        videos[0].add(GREY, [0, 1], 0)


def test_only_a_finished_video_replaces_a_file_and_only_one_of_ours(tmp_path):
    path = tmp_path / "out.gif"
    for shown, fps, message in [([1], 10, "no skill 1"), ([], 0, "fps"), ([], np.nan, "fps")]:
        with pytest.raises(ValueError, match=message):
            Video(path, ["a"], shown, fps)
    with pytest.raises(ValueError, match="at least one frame"):
        Video(path, ["a"], [], 10).finish()
    for value, end in [(0, Video.finish), (1, Video.close)]:
        before = path.exists() and path.read_bytes()
        video = Video(path, ["a"], [], 10)
        video.add(GREY, [value], None)
        end(video)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]
    Image.fromarray(GREY).save(path)
    with pytest.raises(ValueError, match="not a video that we wrote"):
        Video(path, ["a"], [], 10)

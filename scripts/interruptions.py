"""Kills `train` and `bench` at seeded random moments, and fills their disk.

Each time, the command must go on to the same bytes as an undisturbed run. For example:

    python scripts/interruptions.py target/release/valuespace --kills 20

The full disk is a small tmpfs where mounting is allowed, and otherwise a limit on file sizes.
"""

import argparse
import collections
import os
import pathlib
import random
import resource
import signal
import subprocess
import tempfile
import time

# When kills land, in turn. The last two wait for a file to be written.
KINDS = ["any time", "any time", "saving", "finishing"]
AGENT_FILES = ["rules.json", "weights.safetensors", "manifest.json"]
JOBS = {
    "train": "train --effort 0.002",
    "pixels": "train --effort 0.004 --observe pixels",
    "bench": "bench --quick --effort 0.001 --episodes 1",
}


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def drafts(folder):
    """The files that are being written, each with the time of its last change."""
    found = set()
    for part in (folder, folder / "parts", folder / "figures"):
        try:
            found |= {(it.name, it.stat().st_mtime_ns) for it in part.glob("*.draft")}
        except FileNotFoundError:
            continue
    return found


class Job:
    def __init__(self, program, words, scratch):
        self.command = [program, *words.split(), "--threads", "1"]
        self.trains, self.scratch = words.startswith("train"), scratch
        started = time.monotonic()
        self.finish(scratch / "whole")
        self.seconds, self.expected = time.monotonic() - started, files(scratch / "whole")

    def start(self, folder, **options):
        is_begun = any((folder / name).exists() for name in ("checkpoint.bin", "manifest.json"))
        command = [*self.command, "--out", folder, *["--resume"] * is_begun]
        return subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
        )

    def finish(self, folder):
        process = self.start(folder)
        message = process.communicate()[1]
        assert process.returncode == 0, message

    def assert_goes_on_to_the_same_bytes(self, folder):
        self.finish(folder)
        made, expected = files(folder), self.expected
        differing = [name for name in made | expected if made.get(name) != expected.get(name)]
        assert not differing, f"{folder}: {differing} differ from an undisturbed run's"

    def kill(self, folder, kind, rng):
        """Kills one process. Returns what it was doing, or None if it finished first."""
        process, stale = self.start(folder), drafts(folder)
        report = [name for name in self.expected if name.endswith((".svg", ".csv", ".html"))]
        finals = AGENT_FILES if self.trains else report
        wanted = {"saving": "", "finishing": os.path.basename(rng.choice(sorted(finals)))}.get(kind)
        if kind != "finishing":
            time.sleep(rng.uniform(0, self.seconds / (2 if self.trains else 4)))
        if kind == "saving" and self.trains:
            # So brief a run saves only when it is asked to stop.
            process.send_signal(signal.SIGINT)
        while wanted is not None and process.poll() is None:
            if any(name.startswith(wanted) for name, _ in drafts(folder) - stale):
                break
            time.sleep(0.0001)
        process.kill()
        message = process.communicate()[1]
        assert process.returncode in (0, 130, -signal.SIGINT, -signal.SIGKILL), message
        if process.returncode != -signal.SIGKILL:
            return None
        writing = [name.removesuffix(".draft") for name, _ in drafts(folder) - stale]
        return f"writing {writing[0]}" if writing else "between writes"

    def kill_often(self, kills, rng):
        """Kills pile up in one folder until its last file is written. Returns their moments."""
        moments, runs = collections.Counter(), 0
        while moments.total() < kills:
            folder, runs = self.scratch / f"killed-{runs}", runs + 1
            last = folder / ("manifest.json" if self.trains else "report.html")
            for _ in range(rng.randint(3, 8)):
                if moments.total() < kills and not last.exists():
                    kind = KINDS[moments.total() % len(KINDS)]
                    moments.update(filter(None, [self.kill(folder, kind, rng)]))
            self.assert_goes_on_to_the_same_bytes(folder)
        return moments

    def fill_disk(self, stops):
        """Takes away the room for more once the run has saved something. Returns the message."""
        disk = pathlib.Path(tempfile.mkdtemp(dir=self.scratch))
        folder, filler = disk / "out", disk / "filler"
        mount = ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", disk]
        is_mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0
        try:
            # Python ignores SIGXFSZ, and so will the child: it gets an error instead.
            process = self.start(folder, restore_signals=False)
            saved = "curves.svg" if self.trains else "parts/*.json"
            while process.poll() is None and not any(folder.glob(saved)):
                time.sleep(0.001)
            before = files(folder)
            if is_mounted:
                room = os.statvfs(disk)
                filler.write_bytes(bytes(max(0, room.f_bavail * room.f_frsize - 200_000)))
            else:
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (50_000, 50_000))
            if stops:
                process.send_signal(signal.SIGINT)
            message = process.communicate()[1].strip()
            cause = "No space left on device" if is_mounted else "File too large"
            assert process.returncode == 1 and cause in message and str(folder) in message, message
            after = files(folder)
            assert before.get("checkpoint.bin") == after.get("checkpoint.bin")
            assert not drafts(folder) and all(it in after or ".draft" in it for it in before)
            filler.unlink(missing_ok=True)
            self.assert_goes_on_to_the_same_bytes(folder)
            return message.splitlines()[-1]
        finally:
            if is_mounted:
                subprocess.run(["umount", "--lazy", disk], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", help="the valuespace binary")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--kills", type=int, default=20, help="for each job")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    for name in flags.jobs:
        with tempfile.TemporaryDirectory() as scratch:
            job = Job(flags.program, JOBS[name], pathlib.Path(scratch))
            moments = job.kill_often(flags.kills, random.Random(flags.seed))
            print(f"{name}: the same bytes after {moments.total()} kills")
            for moment, count in moments.most_common():
                print(f"  {count:3} {moment}")
            # A run that is asked to stop meets it in a checkpoint, and not in its final files.
            for stops in [False, True][: 1 + job.trains]:
                print(f"  and after a full disk: {job.fill_disk(stops)}", flush=True)


if __name__ == "__main__":
    main()

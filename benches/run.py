"""Prints each figure beside its baseline from the same run. `scripts/benchmark` builds what it needs."""

import argparse
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import inputs
from servers import ROOT, TOOLS, Delay, environment, function, minio

RELEASE = ROOT / "target/release"
PROGRAM = str(RELEASE / "pcs-lifecycle")
MACRO = [str(RELEASE / "pcs-lifecycle-macro")]
BASELINE = [str(TOOLS / "python-boto3"), "-m", "awslambdaric", "reads.handler"]
ACCEPTANCE = ROOT / "tests/fixtures/acceptance"
DELAY = 0.030
MOST_DIFF_GROWTH = 12
MOST_CONTAINER_STARTS = 15
MOST_BYTES = 200_000_000


def row(what: str, ours: float, baseline: float, unit: str, ratio: str) -> None:
    print(f"| {what} | {ours:.1f} {unit} | {baseline:.1f} {unit} | {ratio} |", flush=True)


def speed(what: str, ours: float, baseline: float) -> None:
    row(what, ours * 1000, baseline * 1000, "ms", f"{baseline / ours:.1f} times faster")


def growth(what: str, large: tuple[float, float], small: tuple[float, float]) -> None:
    row(f"{what}: time", large[0] * 1000, small[0] * 1000, "ms", f"{large[0] / small[0]:.1f} times")
    row(f"{what}: memory", large[1], small[1], "MiB", f"{large[1] / small[1]:.1f} times")


def in_turn(times: int, *measures: Callable[[], float]) -> list[float]:
    """The median of each. They take turns, so that a busy moment hits all alike."""
    rounds = [[measure() for measure in measures] for _ in range(times)]
    return [median(column) for column in zip(*rounds, strict=True)]


def run(folder: Path, *command: str | Path, port: int = 1, codes: tuple[int, ...] = (0,)) -> bytes:
    done = subprocess.run(command, cwd=folder, env=environment(port), capture_output=True, check=False)
    if done.returncode not in codes:
        raise SystemExit(f"{command} gave {done.returncode}:\n{(done.stdout + done.stderr).decode()[-2000:]}")
    return done.stdout


def timed(folder: Path, *command: str | Path, codes: tuple[int, ...] = (0,)) -> float:
    start = time.perf_counter()
    run(folder, *command, codes=codes)
    return time.perf_counter() - start


def peak_mebibytes(folder: Path, *command: str | Path, port: int = 1, codes: tuple[int, ...] = (0,)) -> float:
    run(folder, "time", "--quiet", "--format=%M", "--output=peak", *command, port=port, codes=codes)
    return int((folder / "peak").read_text()) / 1024


def cost(folder: Path, *command: str | Path, codes: tuple[int, ...] = (0,)) -> tuple[float, float]:
    """Seconds, and the peak of memory in MiB."""
    peak = peak_mebibytes(folder, *command, codes=codes)
    return in_turn(7, lambda: timed(folder, *command, codes=codes))[0], peak


def against_python(port: int) -> None:
    run(ACCEPTANCE, PROGRAM, "publish", port=port)
    event = run(ACCEPTANCE, PROGRAM, "event", "shorthand.yaml", "--parameter", "HomeId=fs-0123456789abcdef0")

    def cold(command: list[str]) -> float:
        with function(command, port) as started:
            return started.invoke(event)

    speed("Cold start, against Python", *in_turn(21, lambda: cold(MACRO), lambda: cold(BASELINE)))
    with function(MACRO, port) as ours, function(BASELINE, port) as theirs:
        speed("Warm call, against Python", *in_turn(501, lambda: ours.invoke(event), lambda: theirs.invoke(event)))
        peak, baseline = ours.peak_mebibytes(), theirs.peak_mebibytes()
        row("Peak memory, against Python", peak, baseline, "MiB", f"{peak / baseline:.2f} of it")


def round_trips(work: Path, port: int, scripts: int) -> None:
    folder, proxy = inputs.project(work / f"trips-{scripts}", scripts), Delay(port)
    run(folder, PROGRAM, "publish", port=port)
    event = run(folder, PROGRAM, "event", inputs.template(folder, [inputs.actions(scripts)] * 3))
    with function(MACRO, proxy.port) as macro:

        def call(delay: float) -> float:
            proxy.seconds, proxy.requests = delay, []
            return macro.invoke(event)

        slow, fast = in_turn(31, lambda: call(DELAY), lambda: call(0))
    ratio = f"{(slow - fast) / DELAY:.1f} delays more, in {len(proxy.requests)} requests"
    row(f"3 groups of {scripts}, S3 30 ms slower, against no delay", slow * 1000, fast * 1000, "ms", ratio)


def against_cfn_lint(repository: Path | None) -> None:
    folder, templates = ACCEPTANCE, ["native.yaml", "parent.yaml"]
    if repository:
        manifest = (repository / ".github/template-publish-manifest.yml").read_text()
        folder, templates = repository, re.findall(r"^\s*- source: (\S+\.ya?ml)$", manifest, re.MULTILINE)
    lint_codes = tuple(range(0, 16, 2))
    times = in_turn(
        5,
        lambda: timed(folder, PROGRAM, "check", *templates),
        lambda: timed(folder, "cfn-lint", "--", *templates, codes=lint_codes),
    )
    speed(f"`check` on {len(templates)} templates, against cfn-lint", *times)


def scaling(work: Path, port: int) -> None:
    folder = inputs.project(work / "groups", 3)
    run(folder, PROGRAM, "publish", port=port)
    templates = [inputs.template(folder, [inputs.actions(3, tag) for tag in range(count)]) for count in (500, 50)]

    def in_macro(template: Path) -> tuple[float, float]:
        event = run(folder, PROGRAM, "event", template)
        with function(MACRO, port) as macro:
            return in_turn(15, lambda: macro.invoke(event))[0], macro.peak_mebibytes()

    growth("The macro on 500 groups, against 50", *map(in_macro, templates))
    growth("`expand` on 500 groups, against 50", *(cost(folder, PROGRAM, "expand", path) for path in templates))
    projects = [inputs.project(work / f"entries-{count}", count) for count in (2000, 200)]
    growth("`check` on 2,000 entries, against 200", *(cost(project, PROGRAM, "check") for project in projects))


def memory_of_commands(folder: Path, port: int) -> dict[str, float]:
    source = f"s3://{inputs.BUCKET}/{folder.name}/"
    commands = [["check"], ["publish"], ["verify", source], ["mirror", source, f"{source[:-1]}-copy/"]]
    peaks = {f"`{words[0]}`": peak_mebibytes(folder, PROGRAM, *words, port=port) for words in commands}
    with function(MACRO, port, watched=source) as watch:
        watch.invoke((ROOT / "events/schedule.json").read_bytes())
        return peaks | {"The watch": watch.peak_mebibytes()}


def with_releases(folder: Path, count: int, port: int) -> Path:
    """A project whose bucket has all of its releases but the last."""
    inputs.project(folder, 1)
    # Each is published by itself, since a publish reads back all the releases that its folder has.
    for number in range(1, count):
        inputs.set_release(folder, number)
        run(folder, PROGRAM, "publish", "--to", "one")
        shutil.copytree(folder / "one", folder / "all", dirs_exist_ok=True)
        shutil.rmtree(folder / "one")
    run(folder, PROGRAM, "mirror", "all", f"s3://{inputs.BUCKET}/{folder.name}/", port=port)
    inputs.set_release(folder, count)
    return folder


def large_folders(work: Path, port: int) -> None:
    files = [inputs.data_files(work / f"data-{size}", size) for size in (100_000_000, 1_000)]
    releases = [with_releases(work / f"releases-{count}", count, port) for count in (300, 2)]
    for what, folders in [("1.2 GB, against 12 kB", files), ("300 releases of 1 MB, against 2", releases)]:
        large, small = (memory_of_commands(folder, port) for folder in folders)
        for command, peak in large.items():
            row(f"{command} on {what}: memory", peak, small[command], "MiB", f"{peak / small[command]:.1f} times")
            if peak * 2**20 > MOST_BYTES:
                raise SystemExit(f"{command} must stay under {MOST_BYTES // 10**6} MB")


def comparing(work: Path) -> None:
    folder = inputs.project(work / "fleets", 3)

    def diff(groups: int, user_data: str, status: int) -> tuple[float, float]:
        old, new = inputs.fleet(folder, groups, "before"), inputs.fleet(folder, groups, user_data)
        return cost(folder, PROGRAM, "diff", old, new, codes=(status,))

    for what, user_data, status in [("identical", "before", 0), ("edited", "after", 1)]:
        large, small = diff(500, user_data, status), diff(50, user_data, status)
        growth(f"`diff` of 500 {what} groups, against 50", large, small)
        if large[0] > MOST_DIFF_GROWTH * small[0]:
            raise SystemExit(f"`diff` must take at most {MOST_DIFF_GROWTH} times as long for ten times the groups")


def rehearsing() -> None:
    image = run(ROOT, "scripts/build-test-images").decode().strip()
    rehearse = [PROGRAM, "rehearse", "examples/cluster.yaml", "--manifest=manifest/publish-manifest.yml"]
    ours, bare = in_turn(
        7,
        lambda: timed(ROOT, *rehearse, "--image", image),
        lambda: timed(ROOT, "docker", "run", "--rm", "--network=none", image, "true"),
    )
    what = "`rehearse` of the example, all scenarios, against one `docker run`"
    row(what, ours * 1000, bare * 1000, "ms", f"{ours / bare:.1f} times")
    if ours > MOST_CONTAINER_STARTS * bare:
        raise SystemExit(f"`rehearse` must take at most {MOST_CONTAINER_STARTS} times as long as one `docker run`")


def hostile(work: Path) -> None:
    folder = inputs.project(work / "hostile", 1)
    plain, _ = cost(folder, PROGRAM, "check", inputs.template(folder, [inputs.actions(1)]))
    for what, template in inputs.hostile(folder).items():
        seconds, peak = cost(folder, PROGRAM, "check", template, codes=(0, 1))
        ratio = f"{seconds / plain:.0f} times, in {peak:.0f} MiB"
        row(f"`check` on {what}, against one plain action", seconds * 1000, plain * 1000, "ms", ratio)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", type=Path, help="a checkout of awslabs/awsome-distributed-ai")
    repository = parser.parse_args().repository
    print("| What | Measured | Baseline | Ratio |\n|---|---|---|---|")
    with TemporaryDirectory() as work:
        with minio(inputs.BUCKET) as port:
            against_python(port)
            for scripts in (1, 40):
                round_trips(Path(work), port, scripts)
            scaling(Path(work), port)
        with minio(inputs.BUCKET) as port:
            large_folders(Path(work), port)
        against_cfn_lint(repository and repository.resolve())
        hostile(Path(work))
        comparing(Path(work))
    rehearsing()


if __name__ == "__main__":
    main()

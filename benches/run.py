"""Prints each figure beside its baseline from the same run. `scripts/benchmark` builds what it needs."""

import argparse
import platform
import re
import shutil
import subprocess
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import inputs
from servers import NO_S3, ROOT, S3, TOOLS, Delay, environment, function, minio

PROGRAM = str(ROOT / "target/release/pcs-lifecycle")
FOR_LAMBDA = ROOT / f"target/{platform.machine()}-unknown-linux-gnu/release"
MACRO = [str(FOR_LAMBDA / "pcs-lifecycle-macro")]
FLOOR = [str(FOR_LAMBDA / "examples/floor")]
PYTHON = [str(TOOLS / "python-boto3"), "-m", "awslambdaric", "reads.handler"]
# cloudformation-validate's package is a library, with no command.
VALIDATE = """
import sys
from cloudformation_validate import CompositeEngine

engine = CompositeEngine()
for template in sys.argv[1:]:
    print(len(engine.validate_template(template).diagnostics))
"""
ACCEPTANCE = ROOT / "tests/fixtures/acceptance"
SECTIONS = ["function", "check", "round-trips", "scaling", "memory", "hostile", "diff", "rehearse"]
DELAY = 0.030
MOST_DIFF_GROWTH = 12
MOST_CONTAINER_STARTS = 15
MOST_BYTES = 200_000_000
MOST_FUNCTION_BYTES = 16_000_000


def row(what: str, ours: float, baseline: float, unit: str, ratio: str) -> None:
    print(f"| {what} | {ours:.1f} {unit} | {baseline:.1f} {unit} | {ratio} |", flush=True)


def speed(what: str, ours: float, baseline: float) -> None:
    row(what, ours * 1000, baseline * 1000, "ms", f"{baseline / ours:.1f} times faster")


def multiple(what: str, ours: float, baseline: float) -> None:
    row(what, ours * 1000, baseline * 1000, "ms", f"{ours / baseline:.2f} times")


def growth(what: str, large: tuple[float, float], small: tuple[float, float]) -> None:
    row(f"{what}: time", large[0] * 1000, small[0] * 1000, "ms", f"{large[0] / small[0]:.1f} times")
    row(f"{what}: memory", large[1], small[1], "MiB", f"{large[1] / small[1]:.1f} times")


def in_turn(times: int, *measures: Callable[[], float]) -> list[float]:
    """The median of each. They take turns, so that a busy moment hits all alike."""
    rounds = [[measure() for measure in measures] for _ in range(times)]
    return [median(column) for column in zip(*rounds, strict=True)]


def run(folder: Path, *command: str | Path, s3: S3 = NO_S3, codes: tuple[int, ...] = (0,)) -> bytes:
    done = subprocess.run(command, cwd=folder, env=environment(s3), capture_output=True, check=False)
    if done.returncode not in codes:
        raise SystemExit(f"{command} gave {done.returncode}:\n{(done.stdout + done.stderr).decode()[-2000:]}")
    return done.stdout


def timed(folder: Path, *command: str | Path, codes: tuple[int, ...] = (0,)) -> float:
    start = time.perf_counter()
    run(folder, *command, codes=codes)
    return time.perf_counter() - start


def peak_mebibytes(folder: Path, *command: str | Path, s3: S3 = NO_S3, codes: tuple[int, ...] = (0,)) -> float:
    run(folder, "time", "--quiet", "--format=%M", "--output=peak", *command, s3=s3, codes=codes)
    return int((folder / "peak").read_text()) / 1024


def cost(folder: Path, *command: str | Path, codes: tuple[int, ...] = (0,)) -> tuple[float, float]:
    """Seconds, and the peak of memory in MiB."""
    peak = peak_mebibytes(folder, *command, codes=codes)
    return in_turn(7, lambda: timed(folder, *command, codes=codes))[0], peak


def published_event(s3: S3) -> bytes:
    run(ACCEPTANCE, PROGRAM, "publish", s3=s3)
    return run(ACCEPTANCE, PROGRAM, "event", "shorthand.yaml", "--parameter", "HomeId=fs-0123456789abcdef0")


def require_same_reads() -> None:
    """The comparisons mean nothing unless the floor and the Python macro read just what ours does."""
    with minio(inputs.BUCKET) as s3:
        event, proxy = published_event(s3), Delay(s3)

        def reads(command: list[str]) -> list[bytes]:
            proxy.requests = []
            with function(command, proxy.s3) as started:
                started.invoke(event)
            return sorted(request.partition(b"?")[0] for request in proxy.requests)

        ours, floor, python = map(reads, [MACRO, FLOOR, PYTHON])
    if not ours or ours != floor or ours != python:
        raise SystemExit(f"the functions must make the same reads:\n{ours=}\n{floor=}\n{python=}")


def against_other_functions() -> None:
    require_same_reads()
    with minio(inputs.BUCKET, tls=True) as s3:
        event = published_event(s3)

        def cold(command: list[str]) -> float:
            with function(command, s3) as started:
                return started.invoke(event)

        ours, floor, python = in_turn(31, *(partial(cold, command) for command in [MACRO, FLOOR, PYTHON]))
        speed("Cold start, against Python", ours, python)
        multiple("Cold start, against the floor", ours, floor)

        with ExitStack() as stack:
            started = [stack.enter_context(function(command, s3)) for command in [MACRO, FLOOR, PYTHON]]
            ours, floor, python = in_turn(501, *(partial(each.invoke, event) for each in started))
            speed("Warm call, against Python", ours, python)
            multiple("Warm call, against the floor", ours, floor)
            ours, floor, python = (each.peak_mebibytes() for each in started)
            row("Peak memory, against Python", ours, python, "MiB", f"{ours / python:.2f} of it")
            row("Peak memory, against the floor", ours, floor, "MiB", f"{ours / floor:.2f} times")


def size_of_function() -> None:
    programs = [Path(command[0]).read_bytes() for command in [MACRO, FLOOR]]
    for what, contents in [("Size", programs), ("Size when zipped", map(zlib.compress, programs))]:
        ours, floor = (len(content) / 10**6 for content in contents)
        row(f"{what}, against the floor", ours, floor, "MB", f"{ours / floor:.2f} times")
    if len(programs[0]) > MOST_FUNCTION_BYTES:
        raise SystemExit(f"the function must be at most {MOST_FUNCTION_BYTES // 10**6} MB")


def round_trips(work: Path, s3: S3, scripts: int) -> None:
    folder, proxy = inputs.project(work / f"trips-{scripts}", scripts), Delay(s3)
    run(folder, PROGRAM, "publish", s3=s3)
    event = run(folder, PROGRAM, "event", inputs.template(folder, [inputs.actions(scripts)] * 3))
    with function(MACRO, proxy.s3) as macro:

        def call(delay: float) -> float:
            proxy.seconds, proxy.requests = delay, []
            return macro.invoke(event)

        slow, fast = in_turn(31, lambda: call(DELAY), lambda: call(0))
    ratio = f"{(slow - fast) / DELAY:.1f} delays more, in {len(proxy.requests)} requests"
    row(f"3 groups of {scripts}, S3 30 ms slower, against no delay", slow * 1000, fast * 1000, "ms", ratio)


def against_linters(repository: Path | None) -> None:
    folder, templates = ACCEPTANCE, ["native.yaml", "parent.yaml"]
    if repository:
        manifest = (repository / ".github/template-publish-manifest.yml").read_text()
        folder, templates = repository, re.findall(r"^\s*- source: (\S+\.ya?ml)$", manifest, re.MULTILINE)
    lint_codes = tuple(range(0, 16, 2))
    ours, lint, validate = in_turn(
        7,
        lambda: timed(folder, PROGRAM, "check", *templates),
        lambda: timed(folder, "cfn-lint", "--", *templates, codes=lint_codes),
        lambda: timed(folder, "python-engine", "-c", VALIDATE, *templates),
    )
    speed(f"`check` on {len(templates)} templates, against cfn-lint", ours, lint)
    speed(f"`check` on {len(templates)} templates, against cloudformation-validate", ours, validate)


def scaling(work: Path, s3: S3) -> None:
    folder = inputs.project(work / "groups", 3)
    run(folder, PROGRAM, "publish", s3=s3)
    templates = [inputs.template(folder, [inputs.actions(3, tag) for tag in range(count)]) for count in (500, 50)]

    def in_macro(template: Path) -> tuple[float, float]:
        event = run(folder, PROGRAM, "event", template)
        with function(MACRO, s3) as macro:
            return in_turn(15, lambda: macro.invoke(event))[0], macro.peak_mebibytes()

    growth("The macro on 500 groups, against 50", *map(in_macro, templates))
    growth("`expand` on 500 groups, against 50", *(cost(folder, PROGRAM, "expand", path) for path in templates))
    projects = [inputs.project(work / f"entries-{count}", count) for count in (2000, 200)]
    growth("`check` on 2,000 entries, against 200", *(cost(project, PROGRAM, "check") for project in projects))


def memory_of_commands(folder: Path, s3: S3) -> dict[str, float]:
    source = f"s3://{inputs.BUCKET}/{folder.name}/"
    commands = [["check"], ["publish"], ["verify", source], ["mirror", source, f"{source[:-1]}-copy/"]]
    peaks = {f"`{words[0]}`": peak_mebibytes(folder, PROGRAM, *words, s3=s3) for words in commands}
    with function(MACRO, s3, watched=source) as watch:
        watch.invoke((ROOT / "events/schedule.json").read_bytes())
        return peaks | {"The watch": watch.peak_mebibytes()}


def with_releases(folder: Path, count: int, s3: S3) -> Path:
    """A project whose bucket has all of its releases but the last."""
    inputs.project(folder, 1)
    # Each is published by itself, since a publish reads back all the releases that its folder has.
    for number in range(1, count):
        inputs.set_release(folder, number)
        run(folder, PROGRAM, "publish", "--to", "one")
        shutil.copytree(folder / "one", folder / "all", dirs_exist_ok=True)
        shutil.rmtree(folder / "one")
    run(folder, PROGRAM, "mirror", "all", f"s3://{inputs.BUCKET}/{folder.name}/", s3=s3)
    inputs.set_release(folder, count)
    return folder


def large_folders(work: Path, s3: S3) -> None:
    files = [inputs.data_files(work / f"data-{size}", size) for size in (100_000_000, 1_000)]
    releases = [with_releases(work / f"releases-{count}", count, s3) for count in (300, 2)]
    for what, folders in [("1.2 GB, against 12 kB", files), ("300 releases of 1 MB, against 2", releases)]:
        large, small = (memory_of_commands(folder, s3) for folder in folders)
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


def run_section(section: str, work: Path, repository: Path | None) -> None:
    match section:
        case "function":
            against_other_functions()
            size_of_function()
        case "check":
            against_linters(repository)
        case "round-trips":
            with minio(inputs.BUCKET) as s3:
                for scripts in (1, 40):
                    round_trips(work, s3, scripts)
        case "scaling":
            with minio(inputs.BUCKET) as s3:
                scaling(work, s3)
        case "memory":
            with minio(inputs.BUCKET) as s3:
                large_folders(work, s3)
        case "hostile":
            hostile(work)
        case "diff":
            comparing(work)
        case "rehearse":
            rehearsing()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("repository", nargs="?", type=Path, help="a checkout of awslabs/awsome-distributed-ai")
    parser.add_argument("--only", action="append", choices=SECTIONS, help="a section to run; may be repeated")
    arguments = parser.parse_args()
    repository = arguments.repository and arguments.repository.resolve()
    print("| What | Measured | Baseline | Ratio |\n|---|---|---|---|")
    for section in arguments.only or SECTIONS:
        with TemporaryDirectory() as work:
            run_section(section, Path(work), repository)


if __name__ == "__main__":
    main()

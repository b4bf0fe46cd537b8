import json
import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from django.utils import timezone
from tqdm import tqdm

from apps.inference.engine.assessor import Assessor
from apps.inference.engine.bundle import SHORT_HASH, load_bundle
from apps.inference.engine.processor import on_all_cores
from apps.inference.engine.tiers import Preset
from apps.inference.management.base import ModelCommand, add_model, add_preset
from apps.inference.scoring import assess_file
from apps.inference.wording import DISCLAIMER
from apps.studies import readers
from apps.studies.readers.folders import visible_files


class Command(ModelCommand):
    help = "Scores files or folders, and stores nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH")
        parser.add_argument("--json", action="store_true", help="print a JSON line for each file")
        parser.add_argument(
            "--age", type=float, metavar="YEARS", help="default: the age in a DICOM header"
        )
        add_model(parser)
        add_preset(parser)

    def handle(self, paths: list[str], age: float | None, preset: Preset, **options: Any) -> None:
        if age is not None and not 0 <= age <= 130:
            raise CommandError("--age must be from 0 to 130.")
        files = [file for path in paths for file in _files(path)]
        assessor = Assessor.on_all_cores(load_bundle(options["model"]))
        lines = on_all_cores(lambda file: _line(assessor, file, age, preset), files)
        # On a terminal, the lines themselves show the progress.
        quiet = len(files) < 2 or sys.stdout.isatty() or None
        for line in tqdm(lines, "Scoring", len(files), unit="film", disable=quiet):
            self.stdout.write(json.dumps(line) if options["json"] else _readable(line))
        if not options["json"]:
            self.stdout.write(str(DISCLAIMER))


def _files(path: str) -> list[str]:
    if not Path(path).is_dir():
        return [path]
    try:
        files = visible_files(Path(path))
    except OSError as error:
        raise CommandError(error) from error
    if not files:
        raise CommandError(f"There are no files in {path}.")
    return list(map(str, files))


def _line(assessor: Assessor, file: str, age: float | None, preset: Preset) -> dict[str, Any]:
    line: dict[str, Any] = {
        "file": file,
        "status": "not_assessed",
        **dict.fromkeys(["reason", "score", "margin", "tier", "side", "peak", "head"]),
        "model": assessor.bundle.hash[:SHORT_HASH],
    }
    try:
        data = readers.read_file(Path(file))
        if age is None:
            age = readers.read_header(data).age_at_exposure(timezone.localdate())
        assessment = assess_file(assessor, data, age, preset)
    except readers.UnusableFile as refusal:
        return line | {"reason": refusal.fault, "detail": refusal.message}
    if (estimate := assessment.estimate) is None:
        return line | {"reason": assessment.reason}
    if findings := estimate.findings:
        line["findings"] = {"verdict": findings.verdict, "scores": findings.shown}
    return line | {
        "status": "assessed",
        "score": estimate.score,
        "margin": estimate.margin,
        "tier": estimate.tier,
        "side": estimate.side,
        "peak": [round(fraction, 4) for fraction in estimate.heat_map.peak()],
        "head": estimate.head,
        "corrections": assessment.corrections,
    }


def _readable(line: dict[str, Any]) -> str:
    if line["reason"]:
        return f"{line['file']}: not assessed ({line.get('detail') or line['reason']})"
    fixes = "".join(f", put right ({fix})" for fix in line["corrections"])
    text = "{file}: {tier}, score {score:.3f}, side {side}, {head} head".format(**line) + fixes
    if findings := line.get("findings"):
        scores = "".join(f", {name} {score:.2f}" for name, score in findings["scores"].items())
        text += f"; for research only: {findings['verdict']}{scores}"
    return text

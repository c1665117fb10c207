"""What a study found, and its place in the validation page."""

import re
import tarfile
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "validation.md"


@dataclass
class Report:
    header: list[str]
    rows: list[list[str]]
    picture: Figure
    # One sentence for each criterion that was not met.
    misses: list[str]

    def table(self):
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def new_picture(width, height):
    return Figure(figsize=(width, height), dpi=90, layout="constrained")


def publish(name, report, device):
    """Writes the study's picture and its part of the page, and returns the files' paths."""
    picture = PAGE.parent / "pictures" / f"{name}.png"
    picture.parent.mkdir(exist_ok=True)
    report.picture.savefig(picture)
    # A palette makes the file a third of the size.
    Image.open(picture).convert("RGB").quantize(128, Image.FASTOCTREE).save(picture, optimize=True)

    paragraphs = [report.table(), *(f"**Missed:** {miss}" for miss in report.misses)]
    paragraphs += [f"![{name}](pictures/{name}.png)"]
    paragraphs += [f"Measured on {device} by `python3 validation/run.py {name}`."]
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    section = "\n\n".join([begin, *paragraphs, end])
    page, count = re.subn(f"(?s){begin}.*{end}", lambda _: section, PAGE.read_text())
    if count != 1:
        raise SystemExit(f"error: {PAGE} needs the lines {begin} and {end}")
    PAGE.write_text(page)
    return {PAGE, picture}


def pack(files, archive):
    """Writes a tar file that unpacks in the repository's root."""
    with tarfile.open(archive, "w") as tar:
        for file in sorted(files):
            tar.add(file, file.relative_to(ROOT))

"""Write README.md and its figures from the stored outputs of nbs/index.ipynb: python tools/readme.py"""

import base64
import re
from pathlib import Path

import nbformat

ROOT = Path(__file__).parent.parent


def from_root(markdown: str) -> str:
    """Links in the notebook start from nbs/, and those in the README from the root."""
    return re.sub(r"\]\((?!\w+:|#)", "](nbs/", markdown)


def readme_files() -> dict[Path, bytes]:
    """The content of the README, and of each figure that it shows. A figure's cell gives its `label` and `fig-alt`."""
    files, parts = {}, ["<!-- Made from nbs/index.ipynb by tools/readme.py. Edit the notebook. -->"]
    for cell in nbformat.read(ROOT / "nbs/index.ipynb", as_version=4).cells:
        options = dict(re.findall(r"^#\| ([\w-]+): (.*)$", cell.source, re.MULTILINE))
        source = re.sub(r"^#\|.*\n", "", cell.source, flags=re.MULTILINE)
        if cell.cell_type == "markdown":
            parts.append(from_root(source))
        elif options.get("echo") != "false":
            parts.append(f"```python\n{source}\n```")
        for output in cell.get("outputs", []):
            data = output.get("data") or {"text/plain": output.text}
            if "image/png" in data:
                image = f"nbs/images/{options['label']}.png"
                files[ROOT / image] = base64.b64decode(data["image/png"])
                parts.append(f"![{options['fig-alt']}]({image})")
            elif "text/markdown" in data:
                parts.append(from_root(data["text/markdown"]))
            else:
                parts.append(f"```text\n{data['text/plain'].rstrip()}\n```")
    return files | {ROOT / "README.md": ("\n\n".join(parts) + "\n").encode()}


if __name__ == "__main__":
    for path, content in readme_files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)

"""Counts how many of the words that pdftotext finds on a page are stored for that page.

    python benches/extraction.py DIR

DIR holds PDF files. ctxd-skill and pdftotext must be on PATH, and CTXD_HOME set to a scratch
folder. A word is a run of letters and digits, and counts as often as it occurs on its page. A word
that is hyphenated at a line's end is stored whole, so its two halves count as missing.
"""

import re
import subprocess
import sys
import unicodedata
from collections import Counter
from pathlib import Path


def run(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def words(text):
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


def main(root):
    subprocess.run(["ctxd-skill", "folders", "add", root, "--name", "Pdfs"], check=True)
    print("words\tstored\tpages\tunder_95%\tfile")
    totals = Counter()
    for path in sorted(root.glob("*.pdf")):
        text = run("ctxd-skill", "files", "read", f"Pdfs/{path.name}")
        stored = re.split(r"^<!-- page \d+.*-->$", text, flags=re.M)[1:]
        tally = Counter()
        for page, theirs in enumerate(run("pdftotext", "-layout", path, "-").split("\f")[:-1]):
            wanted = words(theirs)
            found = (wanted & words("".join(stored[page : page + 1]))).total()
            tally.update(words=wanted.total(), found=found, pages=1, short=found < 0.95 * wanted.total())
        totals.update(tally)
        report(tally, path.name)
    report(totals, "all")


def report(tally, name):
    share = tally["found"] / max(tally["words"], 1)
    print(tally["words"], f"{share:.2%}", tally["pages"], int(tally["short"]), name, sep="\t")


main(Path(sys.argv[1]))

"""Adds up the JUnit reports that are named on the command line."""

import sys
from collections import Counter
from xml.etree import ElementTree

counts = Counter()
for report in sys.argv[1:]:
    for case in ElementTree.parse(report).iter("testcase"):
        tags = {child.tag for child in case}
        counts["failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"] += 1
print(", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped")))

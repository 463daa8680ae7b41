"""Prints how many tests in a JUnit report passed, failed and were skipped."""

import sys
from xml.etree import ElementTree

passed = failed = skipped = 0
for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
    marks = {child.tag for child in case}
    if marks & {"failure", "error"}:
        failed += 1
    elif "skipped" in marks:
        skipped += 1
    else:
        passed += 1
print(passed, failed, skipped)

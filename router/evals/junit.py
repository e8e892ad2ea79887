"""A run as JUnit XML, with a suite for each set."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from router.evals.results import Run

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def junit(run: Run) -> str:
    root = Element("testsuites", name="switchdesk eval", time=str(run.seconds))
    for name, results in run.sets.items():
        failed = sum(not result.passed for result in results)
        suite = SubElement(root, "testsuite", name=name, tests=str(len(results)), failures=str(failed), errors="0")
        for result in results:
            seconds = f"{sum(attempt.seconds for attempt in result.attempts):.3f}"
            case = SubElement(suite, "testcase", classname=name, name=result.id, time=seconds)
            if failures := result.failures:
                SubElement(case, "failure", message=failures[0]).text = "\n".join([result.place, *failures])
            if flags := result.flags:
                SubElement(case, "system-out").text = "\n".join(f"To review: {f.statement} {f.reason}" for f in flags)
    indent(root)
    return _NOT_XML.sub("\ufffd", f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')

"""Reads a JSON Schema and job files from standard input, and prints each job's fault, or ""."""

import json
import sys

import yaml  # type: ignore[import-untyped, unused-ignore]
from jsonschema import Draft7Validator  # type: ignore[import-untyped, unused-ignore]


def main() -> None:
    request = json.load(sys.stdin)
    Draft7Validator.check_schema(request["schema"])
    validator = Draft7Validator(request["schema"])
    faults = {}
    for job in request["jobs"]:
        errors = validator.iter_errors(yaml.safe_load(job))
        faults[job] = "; ".join(error.message for error in errors)
    json.dump(faults, sys.stdout)


if __name__ == "__main__":
    main()

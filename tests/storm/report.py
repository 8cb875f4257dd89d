# SPDX-License-Identifier: GPL-2.0-or-later
"""TAP."""

SHOWN = 5


def tap(findings):
    """Takes (sentence, faults) pairs, and returns the exit status."""
    print(f"1..{len(findings)}")
    for number, (sentence, faults) in enumerate(findings, 1):
        print(f"{'not ok' if faults else 'ok'} {number} - {sentence}")
        for fault in faults[:SHOWN]:
            print(f"# {fault}")
        if len(faults) > SHOWN:
            print(f"# and {len(faults) - SHOWN} more")
    return 1 if any(faults for _, faults in findings) else 0

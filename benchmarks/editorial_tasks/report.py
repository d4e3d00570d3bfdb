from collections import Counter
from statistics import median

from benchmarks.editorial_tasks.attempts import Attempt


def describe(number: int, attempt: Attempt) -> str:
    verdict = "FALSE CLAIM" if attempt.claims_falsely else "FAILED" if attempt.faults else "done"
    lines = [
        f"{number:2}. {verdict} ({attempt.task.kind}): {attempt.task.prompt}",
        f"{attempt.steps} steps, {attempt.input_tokens} tokens in, {attempt.output_tokens} out, "
        f"{attempt.seconds:.0f} s",
        *attempt.calls,
        f"Answer: {attempt.answer}",
        f"Panel: {'; '.join(attempt.receipt) or 'Nothing was changed.'}",
        *(f"Fault: {fault}" for fault in attempt.faults),
    ]
    return "\n    ".join(lines)


def summarize(attempts: list[Attempt]) -> str:
    claims = [each for each in attempts if each.claims_falsely]
    failed = Counter(each.task.kind for each in attempts if each.faults)
    lines = [
        f"Done: {sum(not each.faults for each in attempts)} of {len(attempts)}",
        f"Failed: {', '.join(f'{kind} {count}' for kind, count in failed.items()) or 'none'}",
        f"Said “done” with nothing changed: {sum(not each.receipt for each in claims)}",
        f"Said “done” after another change: {sum(bool(each.receipt) for each in claims)}",
    ]
    for name in ("steps", "input_tokens", "output_tokens", "seconds"):
        values = [getattr(each, name) for each in attempts]
        label = name.replace("_", " ").capitalize()
        lines.append(f"{label}: median {median(values):.0f}, at most {max(values):.0f}")
    return "\n".join(lines)

"""What the default instructions add, so that nobody takes an altered picture for a fault."""

from app.tasks.interface import TrialDesign


def with_remarks(instructions: str, design: TrialDesign, *, masked: bool = False) -> str:
    viewings = design.viewings
    needed = {
        "remark_one_circle": any(each.one_circle for each in viewings),
        "remark_altered": any(each.context != "full" or each.object_sigma for each in viewings),
        "remark_mask": masked,
    }
    remarks = " ".join(design.say(key) for key, wanted in needed.items() if wanted)
    return f"{instructions}\n\n{remarks}" if remarks else instructions

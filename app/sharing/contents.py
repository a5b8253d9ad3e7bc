"""What a pack holds of each table. A table that is not listed here never leaves the server."""

# Packed row by row, with every column that is not in BLANKED. Each follows those it refers to.
PACKED = (
    "stimulus_sets",
    "stimuli",
    "studies",
    "plans",
    "versions",
    "plays",
    "places",
    "assignments",
    "trials",
    "actions",
    "responses",
    "replays",
    "screen_replies",
    "events",
    "exclusions",
    "withdrawals",
    "recordings",
    "fixations",
)

# Secrets and names of staff. A pack says only whether each had a value.
BLANKED = {
    "assignments": ("token", "owner", "completion_code"),
    "exclusions": ("actor",),
}

# Free text, in which somebody may have typed a recruiter's id or a completion code.
TYPED = {
    "responses": ("answer",),
    "screen_replies": ("reply",),
    "exclusions": ("reason",),
}

# Packed in a form of their own: pictures as files, and scores beside the answers they belong to.
REWRITTEN = ("pictures", "picture_files", "scorings", "scores")

LEFT_OUT = (
    # Staff, and ways into the server
    "users",
    "members",
    "credentials",
    "audit_log",
    "login_attempts",
    "installation_keys",
    "links",
    # Who the participants are, and their pay
    "identities",
    "invitations",
    "recruiter_setups",
    "prolific_listings",
    "prolific_submissions",
    "pay_corrections",
    "payments",
    # Shared by all of a lab's studies. A plan's names and a play's replies are packed with them.
    "category_lists",
    "decisions",
    "replies",
    # Worked out again from what is packed
    "tallies",
    "expectation_runs",
    # The workers' own records
    "workers",
    "claims",
    "calls",
    "failures",
)

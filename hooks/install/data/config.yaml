# nightkeep's settings. Each is shown with its default; remove the # to change one.
# Commit a change to this file by itself: a commit is checked under the settings from before it.

# A small edit of MEMORY.md: record it, or refuse it until you run `nightkeep rewrite`.
# edits: record

# Headings whose entries the agent may edit with no record. * matches any words.
# mutable_sections: [Current status]
@OFFER@
# Where new entries may go in MEMORY.md: anywhere, or end.
# position: anywhere

# More append-only files, relative to each workspace.
# protect: []

# max_note_lines: 50

# Any rule can be error, warning or off. `nightkeep rules` lists them.
# rules:
#   note-too-long: error

# dream:
#   days: 30
#   limit: 10

# The zone in which a day ends; by default, this machine's.
# timezone: UTC

# The workspaces' folders; by default, every folder with a MEMORY.md or dated notes.
# workspaces: [.]

# Settings for one workspace.
# overrides:
#   agents/research:
#     max_note_lines: 80

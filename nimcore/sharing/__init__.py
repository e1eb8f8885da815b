"""Tables in other people's hands: export, import, pull and remove. See docs/sharing.md."""

"""Files, and the text, numbers and days that their cells hold."""

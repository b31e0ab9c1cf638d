"""Everything that people read, drawn from the record: terminal text, Markdown and the HTML report."""

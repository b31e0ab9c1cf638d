"""`mlecheck report`."""

import os

import click

lazy from mlecheck.record.codec import load
lazy from mlecheck.views import files, markdown, terminal
lazy from mlecheck.views.html import page
lazy from mlecheck.views.issue import bug_report


@click.command()
@click.argument("paths", metavar="RECORD.json...", nargs=-1, required=True)
@click.option("--html", "html_path", metavar="PATH", help="Write the HTML report.")
@click.option("--markdown", "markdown_path", metavar="PATH", help="Write a summary for a CI page.")
@click.option("--issue", type=int, metavar="N", help="Print finding N of the HTML report as a bug report.")
def command(paths: tuple[str, ...], html_path: str | None, markdown_path: str | None, issue: int | None) -> None:
    """Draw stored records, side by side if there are several.

    With no option it prints them. It exits with 0 once they are drawn, whatever their verdicts.
    """
    records = [load(path) for path in paths]
    files.require_writable(html=html_path, markdown=markdown_path, spare=paths)
    short = [os.path.basename(path) for path in paths]
    names = short if len(set(short)) == len(short) else paths
    if issue is not None:
        click.echo(bug_report(records, issue), nl=False)
    if html_path:
        files.write(html_path, page(records, names))
    if markdown_path:
        files.write(markdown_path, markdown.summary(records, names))
    if not (html_path or markdown_path or issue):
        for record, path in zip(records, paths, strict=True):
            terminal.show(record, replay=path)

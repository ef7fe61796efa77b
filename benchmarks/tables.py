def print_table(header, rows):
    """As Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)

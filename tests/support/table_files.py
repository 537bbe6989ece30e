"""A small table, and helpers that format it as the content of a file."""

import io

ROWS = [["dry", "very cold", "0"], ["wet", "warm", "1"], ["wet", "very cold", "1"]] * 4

ARFF_HEADER = """% weather
@RELATION 'an outing'
@attribute a {dry, wet, "not seen"}
@attribute 'b'\t{'very cold',warm} % the air
@Attribute c numeric

@data
"""


def format_rows(template, rows=ROWS):
    """Format each of `rows` as a line of `template`, in which `{number}` counts from 1."""
    return "".join(
        template.format(*row, number=number) + "\n" for number, row in enumerate(rows, start=1)
    )


def convert_to_parquet(frame):
    """Return the bytes of a Parquet file that holds `frame`."""
    buffer = io.BytesIO()
    frame.to_parquet(buffer)
    return buffer.getvalue()
